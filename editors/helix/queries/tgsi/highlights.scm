(number) @constant.numeric
(channels) @variable.other.member
