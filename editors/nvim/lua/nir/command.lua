--- `:Nir` and its completion.
local client = require('nir.client')
local install = require('nir.install')

local M = {}

---@class nir.Subcommand
---@field run fun(argument: string?)
---@field complete? fun(lead: string): string[]

local COMPLETION_TIMEOUT_MS = 1000

---@param method string
---@param params table?
---@return any
local function ask(method, params)
  local running = client.get()
  local reply = running and params and running:request_sync(method, params, COMPLETION_TIMEOUT_MS)
  return reply and type(reply.result) == 'table' and reply.result or {}
end

--- Names of passes, and after `NAME=` its parameters.
---@param lead string
---@return string[]
local function complete_pass(lead)
  local name, words = lead:match('^([^=]*)='), {}
  for _, pass in ipairs(ask('nir/passes', vim.empty_dict())) do
    if not name then
      table.insert(words, pass.name)
    end
    for _, param in ipairs(pass.name == name and pass.params or {}) do
      table.insert(words, ('%s%s:%s'):format(lead:match('^.*[=,]'), param.name, param.default))
    end
  end
  return words
end

---@return string[]
local function complete_setting()
  local words = {}
  for _, choice in ipairs(ask('nir/target', client.place()).choices or {}) do
    for _, value in ipairs(choice.values) do
      table.insert(words, choice.key .. '=' .. value)
    end
  end
  return words
end

---@param name string
---@param extra? table
---@return nir.Subcommand
local function at_cursor(name, extra)
  return {
    run = function()
      client.execute(name, extra)
    end,
  }
end

---@param kind string
---@return nir.Subcommand
local function view(kind)
  return at_cursor('preview', { view = { kind = kind } })
end

--- Stops the server, and attaches a new one to every NIR and TGSI buffer.
local function restart()
  local running = client.get()
  if running then
    running:stop()
    vim.wait(COMPLETION_TIMEOUT_MS, function()
      return vim.lsp.get_client_by_id(running.id) == nil
    end)
  end
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    if vim.list_contains({ 'nir', 'tgsi' }, vim.bo[buf].filetype) then
      vim.api.nvim_exec_autocmds('FileType', { buffer = buf, modeline = false })
    end
  end
end

local function build_server()
  vim.notify('nir-lsp: Building the server. This takes a few minutes.')
  install.build_server(function(problem)
    if problem then
      return client.complain(problem)
    end
    vim.notify('nir-lsp: The server is built.')
    vim.lsp.config(client.NAME, { cmd = { install.server() } })
    restart()
  end)
end

--- A subcommand that takes a file, by default the buffer's. The server reads it, so it can be larger than the
--- editor could open.
---@param use fun(uri: string)
---@return nir.Subcommand
local function on_log(use)
  return {
    run = function(path)
      if not client.get() then
        vim.lsp.start(vim.lsp.config[client.NAME], { attach = false })
        vim.wait(10 * COMPLETION_TIMEOUT_MS, function()
          return client.get() ~= nil
        end)
      end
      use(path and vim.uri_from_fname(vim.fs.abspath(path)) or vim.uri_from_bufnr(0))
    end,
    complete = function(lead)
      return vim.fn.getcompletion(lead, 'file')
    end,
  }
end

---@type table<string, nir.Subcommand>
local SUBCOMMANDS = {
  tgsi = view('tgsi'),
  nir = view('nir'),
  optimize = { run = require('nir.preview').toggle_optimize },
  compare = view('compareTgsi'),
  trivialize = at_cursor('trivialize'),
  pass = {
    run = function(pass)
      client.execute(pass and 'preview' or 'previewPass', pass and { view = { kind = 'pass', pass = pass } } or nil)
    end,
    complete = complete_pass,
  },
  apply = {
    run = function(pass)
      client.execute('applyPass', { pass = pass })
    end,
    complete = complete_pass,
  },
  pipeline = view('pipeline'),
  target = {
    run = function(assignment)
      if assignment then
        require('nir.target').set(assignment)
      else
        client.execute('chooseTarget')
      end
    end,
    complete = complete_setting,
  },
  next = at_cursor('nextPass'),
  previous = at_cursor('previousPass'),
  diff = view('diff'),
  bisect = view('bisect'),
  reduce = view('reduce'),
  history = view('history'),
  slice = view('slice'),
  export = {
    run = function(form)
      client.execute('preview', { view = { kind = 'export', as = form or 'gtest' } })
    end,
    complete = function()
      return { 'c', 'gtest' }
    end,
  },
  lanes = view('lanes'),
  cfg = view('cfg'),
  stats = view('stats'),
  ['stats-against'] = on_log(function(other)
    client.execute('preview', { view = { kind = 'compareStats', with = other } })
  end),
  registers = view('registers'),
  dump = on_log(function(uri)
    local arguments = { { textDocument = { uri = uri } } }
    client.request('workspace/executeCommand', { command = 'nir.openDump', arguments = arguments })
  end),
  shaders = on_log(require('nir.tree').open),
  against = on_log(function(good)
    client.execute('preview', { view = { kind = 'compareLogs', good = good } })
  end),
  ['bisect-against'] = on_log(function(good)
    client.execute('preview', { view = { kind = 'bisect', good = good } })
  end),
  attach = { run = require('nir.detect').attach },
  install = { run = build_server },
  restart = { run = restart },
  log = {
    run = function()
      vim.cmd.split(vim.fn.fnameescape(vim.lsp.log.get_filename()))
    end,
  },
}

---@return string[]
local function names()
  local all = vim.tbl_keys(SUBCOMMANDS)
  table.sort(all)
  return all
end

---@param words string[]
function M.run(words)
  local subcommand = SUBCOMMANDS[words[1]]
  if not subcommand then
    return client.complain((':Nir takes one of %s, not %s.'):format(table.concat(names(), ', '), words[1]))
  end
  subcommand.run(words[2] and table.concat(words, ' ', 2))
end

---@param lead string the word being typed
---@param line string the command line up to the cursor
---@return string[]
function M.complete(lead, line)
  local name = line:match('Nir%s+(%S+)%s')
  local complete = not name and names or (SUBCOMMANDS[name] or {}).complete
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, complete and complete(lead) or {})
end

return M
