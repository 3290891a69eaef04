[(constant) (inline_constant) (number) (offsets) (initializer)] @constant.numeric
[(key) (index) (field) (deref_detail) (suffix)] @variable.other.member
["if" "else"] @keyword.control.conditional
["loop" "goto"] @keyword.control.repeat
(jump) @keyword.control.return
[(mark) (qualifier)] @keyword.storage.modifier
