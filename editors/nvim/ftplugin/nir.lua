vim.bo.commentstring = '// %s'
vim.bo.shiftwidth = 4
vim.b.undo_ftplugin = 'setlocal commentstring< shiftwidth<'
require('nir.buffer').open(vim.api.nvim_get_current_buf())
