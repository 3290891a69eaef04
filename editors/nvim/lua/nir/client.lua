--- Talking to the server, as docs/protocol.md defines it.
local M = {}

M.NAME = 'nir_lsp'

---@param message string
function M.complain(message)
  vim.notify('nir-lsp: ' .. message, vim.log.levels.ERROR)
end

---@return vim.lsp.Client?
function M.get()
  return vim.lsp.get_clients({ name = M.NAME })[1]
end

--- The current window if it shows a dump, or else the first of the tab page that does.
---@return integer?
function M.source_window()
  local windows = vim.list_extend({ vim.api.nvim_get_current_win() }, vim.api.nvim_tabpage_list_wins(0))
  return vim.iter(windows):find(function(win)
    return #vim.lsp.get_clients({ name = M.NAME, bufnr = vim.api.nvim_win_get_buf(win) }) > 0
  end)
end

--- The place of the cursor, if the server is attached there.
---@return lsp.TextDocumentPositionParams?
function M.place()
  local client, win = M.get(), M.source_window()
  return client and win and vim.lsp.util.make_position_params(win, client.offset_encoding) or nil
end

---@param method string
---@param params table
---@param on_result? fun(result: any)
function M.request(method, params, on_result)
  local client = M.get()
  if not client then
    return M.complain('The server is not running. :checkhealth nir says why.')
  end
  local win = M.source_window()
  client:request(method --[[@as any]], params, function(err, result)
    if err then
      M.complain(err.message)
    elseif on_result then
      on_result(result)
    end
  end, win and vim.api.nvim_win_get_buf(win))
end

---@param id integer?
function M.close_preview(id)
  local client = M.get()
  ---@type any Neovim's type knows only the standard methods.
  local method = 'nir/closePreview'
  if client and id then
    client:notify(method, { id = id })
  end
end

--- Runs a command of the server on the dump at the cursor, or on the source of the preview there.
---@param name string
---@param extra? table
function M.execute(name, extra)
  local place = require('nir.tree').place() or require('nir.preview').place() or M.place()
  if not place then
    return M.complain('No dump is open here. :Nir attach treats this buffer as NIR.')
  end
  local argument = vim.tbl_extend('error', place, extra or {})
  M.request('workspace/executeCommand', { command = 'nir.' .. name, arguments = { argument } })
end

--- Neovim runs the handlers of requests in coroutines, so they can wait for the user.
---@param ask fun(answer: fun(value: any))
---@return any
local function wait_for_user(ask)
  local waiting = coroutine.running()
  vim.schedule(function()
    ask(function(value)
      coroutine.resume(waiting, value or vim.NIL)
    end)
  end)
  return coroutine.yield()
end

--- Answers `nir/pick`.
---@param question {title: string, items: {label: string, detail: string?}[]}
---@return integer|vim.NIL index
function M.pick(question)
  local options = {
    prompt = question.title,
    format_item = function(item)
      return type(item.detail) == 'string' and ('%s  (%s)'):format(item.label, item.detail) or item.label
    end,
  }
  return wait_for_user(function(answer)
    vim.ui.select(question.items, options, function(_, index)
      answer(index and index - 1)
    end)
  end)
end

--- Answers `nir/prompt`.
---@param question {title: string, hint: string, value: string}
---@return string|vim.NIL
function M.prompt(question)
  return wait_for_user(function(answer)
    vim.ui.input({ prompt = ('%s (%s): '):format(question.title, question.hint), default = question.value }, answer)
  end)
end

--- Answers `window/showDocument`, in a window where that hides no report.
---@param params lsp.ShowDocumentParams
---@return lsp.ShowDocumentResult
function M.show_document(params)
  local windows = vim.list_extend({ vim.api.nvim_get_current_win() }, vim.api.nvim_tabpage_list_wins(0))
  local win = vim.iter(windows):find(function(own)
    return vim.bo[vim.api.nvim_win_get_buf(own)].buftype == ''
  end)
  if win then
    vim.api.nvim_set_current_win(win)
  else
    vim.cmd.vsplit()
  end
  local location, client = { uri = params.uri, range = params.selection }, assert(M.get())
  return { success = vim.lsp.util.show_document(location, client.offset_encoding, { reuse_win = true }) }
end

return M
