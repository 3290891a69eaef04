--- Proves the algebraic rules of a Python file. It offers only hovers and diagnostics, beside your Python server.
---@type vim.lsp.Config
return {
  cmd = { require('nir.install').server() },
  filetypes = { 'python' },
  -- Most Python files hold no rules, and start nothing.
  root_dir = function(buf, attach)
    local text = table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false), '\n')
    if text:find('nir_algebraic', 1, true) or text:find([=[%(%(%s*['"][~!]?[bfiu][%w_]+[^'"]*['"]%s*,]=]) then
      attach(nil)
    end
  end,
  reuse_client = function(running, config)
    return running.name == config.name and not running:is_stopped()
  end,
  init_options = { rules = true },
}
