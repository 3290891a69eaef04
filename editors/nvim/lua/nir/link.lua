--- Highlights, on the other side of a preview, the lines that match the cursor's.
local M = {}

local namespace = vim.api.nvim_create_namespace('nir.link')

M.SOURCE, M.PREVIEW = 1, 2

---@param buf integer?
function M.clear(buf)
  if buf and vim.api.nvim_buf_is_valid(buf) then
    vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  end
end

--- The lines, from 0, of the other side that go with the cursor's.
---@param line_map integer[][]
---@param from integer the side that has the cursor
---@return integer[]
function M.counterparts(line_map, from)
  local cursor, lines = vim.fn.line('.') - 1, {}
  for _, pair in ipairs(line_map) do
    if pair[from] == cursor then
      table.insert(lines, pair[M.SOURCE + M.PREVIEW - from])
    end
  end
  table.sort(lines)
  return lines
end

---@param buf integer
---@param lines integer[] from 0
function M.highlight(buf, lines)
  M.clear(0)
  M.clear(buf)
  lines = vim.tbl_filter(function(line)
    return line < vim.api.nvim_buf_line_count(buf)
  end, lines)
  for _, line in ipairs(lines) do
    vim.api.nvim_buf_set_extmark(buf, namespace, line, 0, { line_hl_group = 'NirLinkedLine' })
  end
  local win = vim.fn.bufwinid(buf)
  if lines[1] and win ~= -1 then
    vim.api.nvim_win_set_cursor(win, { lines[1] + 1, 0 })
  end
end

return M
