words: null # whose neighbours to show: a word, or several with commas between. null: a few, from common to rare
post: null # whose reply to take apart, under each `s` given. null: an everyday post in the model's language
top: 10 # words in each list
min_count: 5 # a word in fewer training replies is left out of lists and maps, as it has learned little
map_words: 400 # how many other words the t-SNE maps show around those asked for and their neighbours
