name: dfgen # of the saved view. logger.mode=online publishes it to logger.entity's logger.project
