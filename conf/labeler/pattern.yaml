# Question, exclamation or statement, by the reply's punctuation.
_target_: dfgen.states.pattern.Pattern
