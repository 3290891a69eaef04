"""Algebraic rules for `nir-lsp prove`. The second is wrong at 64 bits."""

a = 'a'
b = 'b'

optimizations = [
   (('isub', ('iadd', a, b), b), a),
   (('ushr', a, 32), a),
   (('fadd(nsz)', a, 0.0), a),
]
