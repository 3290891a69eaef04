--- A log's shaders and their passes, in a window at the side.
local client = require('nir.client')

local M = {}

local WIDTH = 56
local VERDICTS = { differs = 'results differ', unknown = 'not judged', same = 'same on samples', proved = 'proved' }

---@class nir.Tree
---@field buf integer
---@field document {uri: string}
---@field shaders table[]
---@field dumps table<integer, table[]> those of each shader that is unfolded
---@field rows table[] by line

---@type nir.Tree?
local tree

---@param row table
---@return string
local function describe(row)
  local change = type(row.change) == 'number' and row.change ~= 0 and (' (%+d)'):format(row.change) or ''
  local size = row.shader and ('%d dumps'):format(row.dumps) or row.instructions .. change
  local verdict = row.shader and row.verdict == 'unknown' and 'not all steps judged' or VERDICTS[row.verdict]
  local parts = { (row.label:gsub('%c', ' ')), size, verdict }
  return (row.shader and '' or '  ') .. table.concat(parts, ' · ')
end

---@param shown nir.Tree
local function draw(shown)
  if not vim.api.nvim_buf_is_valid(shown.buf) then
    return
  end
  shown.rows = {}
  for _, shader in ipairs(shown.shaders) do
    table.insert(shown.rows, shader)
    vim.list_extend(shown.rows, shown.dumps[shader.shader] or {})
  end
  vim.bo[shown.buf].modifiable = true
  vim.api.nvim_buf_set_lines(shown.buf, 0, -1, false, vim.tbl_map(describe, shown.rows))
  vim.bo[shown.buf].modifiable = false
end

---@param shown nir.Tree
---@param shader integer
local function unfold(shown, shader)
  client.request('nir/shaderDumps', { textDocument = shown.document, shader = shader }, function(dumps)
    shown.dumps[shader] = dumps
    draw(shown)
  end)
end

function M.refresh()
  local shown = tree
  if shown and vim.api.nvim_buf_is_valid(shown.buf) then
    client.request('nir/shaders', { textDocument = shown.document }, function(shaders)
      shown.shaders = shaders
      draw(shown)
      for shader in pairs(shown.dumps) do
        unfold(shown, shader)
      end
    end)
  end
end

--- The place of the cursor's row, if the cursor is in the tree.
---@return table?
function M.place()
  return tree and tree.buf == vim.api.nvim_get_current_buf() and (tree.rows[vim.fn.line('.')] or {}).place or nil
end

---@param shown nir.Tree
local function enter(shown)
  local shader = (shown.rows[vim.fn.line('.')] or {}).shader
  if not shader then
    client.execute('goTo')
  elseif shown.dumps[shader] then
    shown.dumps[shader] = nil
    draw(shown)
  else
    unfold(shown, shader)
  end
end

---@param uri string
function M.open(uri)
  if tree then
    pcall(vim.api.nvim_buf_delete, tree.buf, { force = true })
  end
  local buf = vim.api.nvim_create_buf(false, true)
  local shown = { buf = buf, document = { uri = uri }, shaders = {}, dumps = {}, rows = {} }
  tree = shown
  vim.api.nvim_buf_set_name(buf, ('nir://%d/shaders'):format(buf))
  vim.bo[buf].bufhidden = 'wipe'
  vim.bo[buf].modeline = false
  local win = vim.api.nvim_open_win(buf, true, { split = 'left', win = -1, width = WIDTH })
  vim.wo[win][0].wrap = false
  vim.wo[win][0].winbar = ' Enter: open · d: diff · :Nir bisect'
  vim.fn.matchadd('ErrorMsg', '.*' .. VERDICTS.differs .. '$')
  vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = buf, desc = 'Close the tree' })
  vim.keymap.set('n', 'd', '<Cmd>Nir diff<CR>', { buffer = buf, nowait = true, desc = 'Show what this pass changed' })
  vim.keymap.set('n', '<CR>', function()
    enter(shown)
  end, { buffer = buf, desc = 'Unfold the shader, or open the dump' })
  M.refresh()
end

return M
