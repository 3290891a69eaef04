if vim.g.loaded_nir then
  return
end
vim.g.loaded_nir = true

vim.filetype.add({
  extension = { nir = 'nir', tgsi = 'tgsi' },
  pattern = {
    ['.*'] = {
      function(_, buf)
        return buf and require('nir.detect').filetype(buf) or nil
      end,
      { priority = -math.huge },
    },
  },
})

-- These types say nothing of the content, but are found before the pattern above is tried.
vim.api.nvim_create_autocmd('BufWinEnter', {
  group = vim.api.nvim_create_augroup('nir.detect', {}),
  callback = function(event)
    local buffer = vim.bo[event.buf]
    if buffer.buftype == '' and not vim.b[event.buf].nir_seen then
      vim.b[event.buf].nir_seen = true
      local found = vim.list_contains({ 'text', 'log' }, buffer.filetype) and require('nir.detect').filetype(event.buf)
      if found then
        buffer.filetype = found
      end
    end
  end,
  nested = true,
})

vim.api.nvim_set_hl(0, 'NirLink', { default = true, link = 'Underlined' })
vim.api.nvim_set_hl(0, 'NirLinkedLine', { default = true, link = 'Visual' })
vim.api.nvim_set_hl(0, '@lsp.mod.divergent', { default = true, italic = true })

vim.api.nvim_create_user_command('Nir', function(call)
  require('nir.command').run(call.fargs)
end, {
  nargs = '+',
  desc = 'Act on the NIR dump at the cursor',
  complete = function(lead, line, column)
    return require('nir.command').complete(lead, line:sub(1, column))
  end,
})

-- A plugin manager indexes only a repository's own doc folder.
local doc = vim.fs.joinpath(debug.getinfo(1, 'S').source:sub(2), '../../doc')
if not vim.uv.fs_stat(vim.fs.normalize(doc .. '/tags')) then
  pcall(vim.cmd.helptags, vim.fn.fnameescape(vim.fs.normalize(doc)))
end

vim.lsp.enable({ 'nir_lsp', 'nir_rules' })
