--- Recognises a dump or a log by its first lines.
local M = {}

local LINES_READ = 20000
local TGSI_STAGES = { 'VERT', 'TESS_CTRL', 'TESS_EVAL', 'GEOM', 'FRAG', 'COMP' }

---@param buf integer
---@return string? filetype
function M.filetype(buf)
  local lines = vim.api.nvim_buf_get_lines(buf, 0, LINES_READ, false)
  for _, line in ipairs(lines) do
    if line:find('shader: MESA_SHADER_', 1, true) then
      return 'nir'
    end
  end
  return vim.list_contains(TGSI_STAGES, vim.trim(lines[1] or '')) and 'tgsi' or nil
end

return M
