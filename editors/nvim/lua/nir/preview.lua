--- Read-only buffers that follow the source: TGSI, a pass's result, and the debugger's reports.
local client = require('nir.client')
local link = require('nir.link')

local M = {}

---@class nir.Preview
---@field id integer
---@field view {kind: string, optimize: boolean?}
---@field source {uri: string}
---@field title string
---@field languageId string
---@field text string
---@field summary string
---@field optimized boolean
---@field stale boolean
---@field problem string|vim.NIL|nil
---@field original string|vim.NIL|nil
---@field lineMap integer[][]

---@class nir.OpenPreview
---@field content nir.Preview
---@field buf integer
---@field original_buf integer?

---@type table<integer, nir.OpenPreview>
local open = {}

local FILETYPES = { ['mesa-nir'] = 'nir', ['mesa-tgsi'] = 'tgsi', diff = 'diff' }

---@param content nir.Preview
---@param side string
---@return integer buf
local function create_buffer(content, side)
  local buf = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buf, ('nir://%d/%s%s'):format(content.id, content.view.kind, side))
  vim.bo[buf].bufhidden = 'wipe'
  vim.bo[buf].modeline = false
  vim.bo[buf].undolevels = -1
  vim.bo[buf].filetype = FILETYPES[content.languageId] or 'text'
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

---@param content nir.Preview
function M.update(content)
  local shown = open[content.id]
  if not shown then
    return
  end
  shown.content = content
  if content.stale then
    fill(shown.buf, content.text, ('%s · stale: %s'):format(content.title, content.problem), 'WarningMsg')
  else
    fill(shown.buf, content.text, ('%s · %s'):format(content.title, content.summary), 'WinBar')
  end
  if shown.original_buf then
    fill(shown.original_buf, content.original, 'Before', 'WinBar')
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

---@param content nir.Preview
local function create(content)
  local shown = { content = content, buf = create_buffer(content, '') }
  open[content.id] = shown
  if content.view.kind == 'pass' then
    open_as_diff(shown)
  else
    local win = vim.api.nvim_open_win(shown.buf, false, { split = 'right' })
    vim.wo[win][0].foldmethod = 'manual'
    vim.wo[win][0].wrap = false
  end
  link.connect(vim.uri_to_bufnr(content.source.uri), shown.buf, function()
    return shown.content.lineMap
  end)
  vim.api.nvim_create_autocmd('BufWipeout', {
    buffer = shown.buf,
    callback = function()
      open[content.id] = nil
      client.close_preview(content.id)
    end,
  })
end

--- A terminal cannot show the graph, so it goes to the system's viewer.
---@param content nir.Preview
local function open_drawing(content)
  client.close_preview(content.id)
  if type(content.problem) == 'string' then
    return client.complain(content.problem --[[@as string]])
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
  if not open[content.id] then
    create(content)
  elseif vim.fn.bufwinid(open[content.id].buf) == -1 then
    vim.fn.win_gotoid(vim.fn.win_findbuf(open[content.id].buf)[1])
  end
  M.update(content)
end

--- Switches the TGSI on this tab page between Mesa's way and the optimized one.
function M.toggle_optimize()
  for id, shown in pairs(open) do
    if shown.content.view.kind == 'tgsi' and vim.fn.bufwinid(shown.buf) ~= -1 then
      local view = { kind = 'tgsi', optimize = not shown.content.optimized }
      return client.request('nir/changePreview', { id = id, view = view }, M.update)
    end
  end
  client.execute('preview', { view = { kind = 'tgsi', optimize = true } })
end

--- A new server knows nothing of the old one's previews.
function M.close_all()
  for _, shown in ipairs(vim.tbl_values(open)) do
    for _, buf in ipairs({ shown.buf, shown.original_buf }) do
      pcall(vim.api.nvim_buf_delete, buf, { force = true })
    end
  end
end

return M
