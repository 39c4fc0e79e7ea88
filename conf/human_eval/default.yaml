runs: null # to export sheets: a folder with finished runs in or below it, or a list of folders
s: null # the values of s to rate, as [0,0.5,1] or [gold,anger]; gold is each reference's class. null: all
posts: 300 # drawn from the test set by the job's seed
raters: 3 # a sheet for each
format: xlsx # or csv
sheets: null # to read sheets back: the export's output_dir, or a folder or list of returned files
key_path: null # the export's key.json. null: in the folder of the sheets, or just above it
encoding: utf-8 # of returned CSV files; gb18030 for those that a Chinese Excel saved as plain CSV
