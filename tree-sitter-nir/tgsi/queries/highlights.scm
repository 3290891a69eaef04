(stage) @keyword
["DCL" "PROPERTY"] @keyword
(type) @type.builtin

(opcode) @function.builtin
((opcode) @keyword.control
  (#match? @keyword.control "^(U?IF|ELSE|ENDIF|BGNLOOP|ENDLOOP|BRK|CONT|SWITCH|CASE|DEFAULT|ENDSWITCH|CAL|RET|BGNSUB|ENDSUB|END)$"))

(file) @variable
(channels) @property
(number) @number
[(label) (target)] @label

(property name: (name) @attribute)
(property value: (name) @constant)
(option (name) @attribute)
(modifier (name) @type)

["-" "+" "|" ".."] @operator
["," "."] @punctuation.delimiter
["[" "]" "(" ")" "{" "}"] @punctuation.bracket
