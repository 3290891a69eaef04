--- Read-only buffers that follow the source: TGSI, a pass's result, and the debugger's reports.
local client = require('nir.client')
local link = require('nir.link')

local M = {}

---@class nir.Preview
---@field id integer
---@field view {kind: string, optimize: boolean?}
---@field source {uri: string}
---@field position lsp.Position
---@field title string
---@field subject string
---@field languageId string
---@field text string
---@field summary string
---@field optimized boolean
---@field stale boolean
---@field problem string|vim.NIL|nil
---@field original string|vim.NIL|nil
---@field lineMap integer[][]
---@field links {range: lsp.Range, target: table}[]?
---@field actions lsp.Command[]

---@class nir.OpenPreview
---@field content nir.Preview
---@field buf integer
---@field original_buf integer?
---@field id integer? the one that the running server gave

--- By buffer, since ids end with their server.
---@type table<integer, nir.OpenPreview>
local open = {}

local FILETYPES = { ['mesa-nir'] = 'nir', ['mesa-tgsi'] = 'tgsi', plaintext = 'text' }

local links = vim.api.nvim_create_namespace('nir.links')

---@param id integer
---@return nir.OpenPreview?
local function with_id(id)
  return vim.iter(vim.tbl_values(open)):find(function(shown)
    return shown.id == id
  end)
end

---@param content nir.Preview
---@return integer?
local function source_buffer(content)
  return vim.iter(vim.api.nvim_list_bufs()):find(function(buf)
    return vim.api.nvim_buf_is_loaded(buf) and vim.api.nvim_buf_get_name(buf) == vim.uri_to_fname(content.source.uri)
  end)
end

---@param content nir.Preview
---@return table
local function place_of(content)
  return { textDocument = { uri = content.source.uri }, position = content.position }
end

--- In a preview, the place in its source that the cursor stands for.
---@return table?
function M.place()
  local content = (open[vim.api.nvim_get_current_buf()] or {}).content
  if not content then
    return nil
  end
  local line, column = vim.fn.line('.') - 1, vim.fn.col('.') - 1
  local found
  for _, own in ipairs(content.links or {}) do
    if own.range.start.line == line and (not found or own.range.start.character <= column) then
      found = own.target
    end
  end
  local mapped = link.counterparts(content.lineMap, link.PREVIEW)[1]
  local position = mapped and { line = mapped, character = 0 }
  return found or position and { textDocument = { uri = content.source.uri }, position = position } or place_of(content)
end

--- Lets the user choose one of the preview's actions.
---@param content nir.Preview
local function act(content)
  if #content.actions == 0 then
    return vim.notify('nir-lsp: This preview has no action now.')
  end
  local options = {
    prompt = content.title,
    format_item = function(action)
      return action.title
    end,
  }
  vim.ui.select(content.actions, options, function(action)
    if action then
      client.request('workspace/executeCommand', { command = action.command, arguments = action.arguments })
    end
  end)
end

---@param content nir.Preview
---@param side string
---@return integer buf
local function create_buffer(content, side)
  local buf = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buf, ('nir://%d/%s%s'):format(buf, content.view.kind, side))
  vim.bo[buf].bufhidden = 'wipe'
  vim.bo[buf].modeline = false
  vim.bo[buf].undolevels = -1
  vim.bo[buf].filetype = FILETYPES[content.languageId] or content.languageId
  vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = buf, desc = 'Close the preview' })
  return buf
end

---@param buf integer
---@param text any
---@param heading string
---@param colour string
local function fill(buf, text, heading, colour)
  if not vim.api.nvim_buf_is_valid(buf) then
    return
  end
  vim.bo[buf].modifiable = true
  vim.api.nvim_buf_set_lines(
    buf,
    0,
    -1,
    false,
    vim.split(type(text) == 'string' and text or '', '\n', { trimempty = true })
  )
  vim.bo[buf].modifiable = false
  -- The bar reads a variable, so that nothing in a shader is taken for a status line item.
  vim.b[buf].nir_heading = heading
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    vim.wo[win][0].winbar = '%#' .. colour .. '# %{b:nir_heading}%<'
  end
end

---@param shown nir.OpenPreview
---@param content nir.Preview
local function draw(shown, content)
  shown.content = content
  local name = vim.fs.basename(vim.uri_to_fname(content.source.uri))
  local parts = { content.title, content.subject ~= '' and content.subject or name }
  if content.stale then
    table.insert(parts, 2, 'stale: ' .. tostring(content.problem))
  elseif content.summary ~= '' then
    table.insert(parts, content.summary)
  end
  if content.actions[1] then
    table.insert(parts, 'ga: ' .. content.actions[1].title .. (content.actions[2] and ' and more' or ''))
  end
  fill(shown.buf, content.text, table.concat(parts, ' · '), content.stale and 'WarningMsg' or 'WinBar')
  if shown.original_buf then
    fill(shown.original_buf, content.original, 'Before', 'WinBar')
  end
  vim.api.nvim_buf_clear_namespace(shown.buf, links, 0, -1)
  for _, own in ipairs(content.links or {}) do
    local style = { end_col = own.range['end'].character, hl_group = 'NirLink', strict = false }
    vim.api.nvim_buf_set_extmark(shown.buf, links, own.range.start.line, own.range.start.character, style)
  end
end

---@param shown nir.OpenPreview
---@param problem any
local function go_stale(shown, problem)
  local stale = { stale = true, problem = problem, lineMap = {}, links = {}, actions = {} }
  draw(shown, vim.tbl_extend('force', shown.content, stale))
end

---@param content nir.Preview
function M.update(content)
  local shown = with_id(content.id)
  if shown then
    draw(shown, content)
  end
end

--- Two buffers in diff mode, on a tab page of their own.
---@param shown nir.OpenPreview
local function open_as_diff(shown)
  shown.original_buf = create_buffer(shown.content, '-before')
  vim.cmd('tab sbuffer ' .. shown.original_buf)
  vim.cmd.diffthis()
  vim.api.nvim_open_win(shown.buf, true, { split = 'right' })
  vim.cmd.diffthis()
  for _, buf in ipairs({ shown.buf, shown.original_buf }) do
    vim.keymap.set('n', 'q', '<Cmd>tabclose<CR>', { buffer = buf, desc = 'Close the preview' })
  end
end

local function follow_cursor()
  local current = vim.api.nvim_get_current_buf()
  for buf, shown in pairs(open) do
    local source = source_buffer(shown.content)
    if source == current then
      link.highlight(buf, link.counterparts(shown.content.lineMap, link.SOURCE))
    elseif source and buf == current then
      link.highlight(source, link.counterparts(shown.content.lineMap, link.PREVIEW))
    end
  end
end

--- Previews share one column.
---@return vim.api.keyset.win_config
local function free_place()
  local other = vim.iter(vim.api.nvim_tabpage_list_wins(0)):find(function(win)
    return open[vim.api.nvim_win_get_buf(win)] ~= nil
  end)
  return other and { split = 'above', win = other } or { split = 'right' }
end

---@param content nir.Preview
---@return nir.OpenPreview
local function create(content)
  local shown = { id = content.id, content = content, buf = create_buffer(content, '') }
  if content.view.kind == 'pass' then
    open_as_diff(shown)
  else
    local win = vim.api.nvim_open_win(shown.buf, false, free_place())
    vim.wo[win][0].foldmethod = 'manual'
    vim.wo[win][0].wrap = content.view.kind == 'bisect'
    vim.wo[win][0].linebreak = true
  end
  open[shown.buf] = shown
  vim.keymap.set('n', '<CR>', function()
    client.execute('goTo')
  end, { buffer = shown.buf, desc = 'Go to this place in the source' })
  vim.keymap.set('n', 'ga', function()
    act(shown.content)
  end, { buffer = shown.buf, desc = "Choose one of the preview's actions" })
  local group = vim.api.nvim_create_augroup('nir.preview', {})
  vim.api.nvim_create_autocmd('CursorMoved', { group = group, callback = follow_cursor })
  vim.api.nvim_create_autocmd('BufWipeout', {
    buffer = shown.buf,
    callback = function()
      open[shown.buf] = nil
      link.clear(source_buffer(shown.content))
      client.close_preview(shown.id)
    end,
  })
  return shown
end

--- A terminal cannot show the graph, so it goes to the system's viewer.
---@param content nir.Preview
local function open_drawing(content)
  client.close_preview(content.id)
  if type(content.problem) == 'string' then
    client.complain(content.problem --[[@as string]])
    return act(content)
  end
  local path = vim.fn.tempname() .. '.svg'
  vim.fn.writefile(vim.split(content.text, '\n'), path)
  local _, problem = vim.ui.open(path)
  vim.notify(('nir-lsp: The graph is in %s%s'):format(path, problem and '; no viewer was found' or ''))
end

---@param content nir.Preview
function M.show(content)
  if content.languageId == 'svg' then
    return open_drawing(content)
  end
  local shown = with_id(content.id) or create(content)
  if vim.fn.bufwinid(shown.buf) == -1 then
    vim.fn.win_gotoid(vim.fn.win_findbuf(shown.buf)[1])
  end
  draw(shown, content)
end

--- Switches the TGSI on this tab page between Mesa's way and the optimized one.
function M.toggle_optimize()
  for buf, shown in pairs(open) do
    if shown.id and shown.content.view.kind == 'tgsi' and vim.fn.bufwinid(buf) ~= -1 then
      local view = { kind = 'tgsi', optimize = not shown.content.optimized }
      return client.request('nir/changePreview', { id = shown.id, view = view }, M.update)
    end
  end
  client.execute('preview', { view = { kind = 'tgsi', optimize = true } })
end

function M.server_stopped()
  for _, shown in pairs(open) do
    shown.id = nil
    go_stale(shown, 'The server is not running.')
  end
end

--- Has a new server take up the previews of the last one.
function M.server_started()
  for buf, shown in pairs(open) do
    local request = vim.tbl_extend('error', place_of(shown.content), { view = shown.content.view })
    client.request('nir/restorePreview', request, function(content)
      shown.id = content.id
      if not open[buf] then
        client.close_preview(content.id)
      elseif type(content.problem) == 'string' then
        go_stale(shown, content.problem)
      else
        draw(shown, content)
      end
    end)
  end
end

return M
