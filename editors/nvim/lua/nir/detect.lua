--- Recognises a dump or a log by its first lines, or because the user once said that it is one.
local M = {}

local LINES_READ = 20000
local TGSI_STAGES = { 'VERT', 'TESS_CTRL', 'TESS_EVAL', 'GEOM', 'FRAG', 'COMP' }

---@param buf integer
---@return string? filetype
function M.filetype(buf)
  if vim.list_contains(vim.g.NIR_ATTACHED or {}, vim.api.nvim_buf_get_name(buf)) then
    return 'nir'
  end
  local lines = vim.api.nvim_buf_get_lines(buf, 0, LINES_READ, false)
  for _, line in ipairs(lines) do
    if line:find('shader: MESA_SHADER_', 1, true) then
      return 'nir'
    end
  end
  return vim.list_contains(TGSI_STAGES, vim.trim(lines[1] or '')) and 'tgsi' or nil
end

--- The ShaDa file keeps a variable whose name is in capitals.
function M.attach()
  local name, attached = vim.api.nvim_buf_get_name(0), vim.g.NIR_ATTACHED or {}
  if name ~= '' and not vim.list_contains(attached, name) then
    vim.g.NIR_ATTACHED = vim.list_extend(attached, { name })
  end
  vim.bo.filetype = 'nir'
end

return M
