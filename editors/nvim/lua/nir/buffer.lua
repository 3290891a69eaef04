--- What a NIR or TGSI buffer gets: colour, hints, folds, lenses and the target.
local install = require('nir.install')

local M = {}

--- Past this size a syntax tree costs more than it gives, and the server's tokens colour the text alone.
local MOST_BYTES_PARSED = 4 * 1024 * 1024

--- Runs when the file type is set, for previews too.
---@param buf integer
function M.open(buf)
  local command = vim.lsp.config.nir_lsp.cmd
  if type(command) == 'table' and vim.fn.executable(command[1]) == 0 then
    vim.notify_once('nir-lsp: The server is not installed. :Nir install builds it.', vim.log.levels.WARN)
  end
  if vim.api.nvim_buf_get_offset(buf, vim.api.nvim_buf_line_count(buf)) > MOST_BYTES_PARSED then
    return
  end
  local language = vim.bo[buf].filetype
  install.load_parser(language, function(problem)
    if not problem and vim.api.nvim_buf_is_loaded(buf) then
      vim.treesitter.start(buf, language)
    end
  end)
end

---@param buf integer
local function fold_through_lsp(buf)
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    local options = vim.wo[win][0]
    if options.foldexpr ~= 'v:lua.vim.lsp.foldexpr()' and not options.diff then
      options.foldlevel = 99
      options.foldexpr = 'v:lua.vim.lsp.foldexpr()'
      options.foldmethod = 'expr'
    end
  end
end

--- Runs when the server attaches.
---@param buf integer
function M.attach(buf)
  local group = vim.api.nvim_create_augroup('nir.buffer.' .. buf, {})
  ---@param events string[]
  ---@param action fun()
  local function now_and_on(events, action)
    vim.api.nvim_create_autocmd(events, { group = group, buffer = buf, callback = vim.schedule_wrap(action) })
    action()
  end

  vim.lsp.inlay_hint.enable(true, { bufnr = buf })
  now_and_on({ 'BufWinEnter' }, function()
    fold_through_lsp(buf)
  end)
  now_and_on({ 'CursorMoved', 'BufEnter' }, require('nir.target').refresh)
  if vim.lsp.codelens.enable then
    vim.lsp.codelens.enable(true, { bufnr = buf })
  else
    now_and_on({ 'TextChanged', 'InsertLeave' }, function()
      ---@diagnostic disable-next-line: deprecated
      vim.lsp.codelens.refresh({ bufnr = buf })
    end)
  end
end

return M
