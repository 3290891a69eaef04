--- `:checkhealth nir`.
local install = require('nir.install')

local M = {}

local COMPILE_TIMEOUT_MS = 60000

local function check_server()
  local command = vim.lsp.config.nir_lsp.cmd
  if type(command) ~= 'table' then
    return vim.health.info('The server is started by a function of yours.')
  end
  if vim.fn.executable(command[1]) == 0 then
    return vim.health.error(
      ('%s is not found.'):format(command[1]),
      { 'Run :Nir install, or put nir-lsp on your PATH.' }
    )
  end
  local result = vim.system({ command[1], '--version' }):wait()
  if result.code == 0 then
    vim.health.ok(('%s, at %s'):format(vim.trim(result.stdout), vim.fn.exepath(command[1])))
  else
    vim.health.error(('%s does not run: %s'):format(command[1], result.stderr), { 'Run :Nir install.' })
  end
end

---@param language string
local function check_parser(language)
  local finished, problem = false, nil
  install.load_parser(language, function(found)
    finished, problem = true, found
  end)
  vim.wait(COMPILE_TIMEOUT_MS, function()
    return finished
  end)
  if finished and not problem then
    vim.health.ok(('The %s parser is loaded.'):format(language))
  else
    vim.health.warn(('No %s parser; colour comes from the server alone.'):format(language), { problem })
  end
end

function M.check()
  vim.health.start('nir-lsp')
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('The plugin needs Neovim 0.11 or later.')
  end
  check_server()
  check_parser('nir')
  check_parser('tgsi')
end

return M
