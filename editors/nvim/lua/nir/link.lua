--- Highlights, on the other side of a preview, the lines that match the cursor's.
local M = {}

local namespace = vim.api.nvim_create_namespace('nir.link')

local SOURCE, PREVIEW = 1, 2

---@param buf integer
local function clear(buf)
  if vim.api.nvim_buf_is_valid(buf) then
    vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  end
end

---@param buf integer
---@param lines integer[] from 0
local function highlight(buf, lines)
  clear(buf)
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

--- Links two buffers until the preview goes.
---@param source integer
---@param preview integer
---@param line_map fun(): integer[][]
function M.connect(source, preview, line_map)
  local buffers = { [SOURCE] = source, [PREVIEW] = preview }
  local group = vim.api.nvim_create_augroup('nir.link.' .. preview, {})
  for from, to in pairs({ [SOURCE] = PREVIEW, [PREVIEW] = SOURCE }) do
    vim.api.nvim_create_autocmd('CursorMoved', {
      group = group,
      buffer = buffers[from],
      callback = function()
        local cursor, lines = vim.fn.line('.') - 1, {}
        for _, pair in ipairs(line_map()) do
          if pair[from] == cursor then
            table.insert(lines, pair[to])
          end
        end
        table.sort(lines)
        clear(buffers[from])
        if vim.api.nvim_buf_is_loaded(buffers[to]) then
          highlight(buffers[to], lines)
        end
      end,
    })
  end
  vim.api.nvim_create_autocmd('BufWipeout', {
    group = group,
    buffer = preview,
    callback = function()
      clear(source)
      vim.api.nvim_del_augroup_by_id(group)
    end,
  })
end

return M
