require('nir.buffer').open(vim.api.nvim_get_current_buf())
