--- The assumed target, kept in `b:nir_target` for status lines.
local client = require('nir.client')

local M = {}

function M.refresh()
  local place = client.place()
  if not place then
    return
  end
  client.request('nir/target', place, function(target)
    local buf = vim.uri_to_bufnr(place.textDocument.uri)
    local label = type(target) == 'table' and target.label or nil
    if vim.b[buf].nir_target ~= label then
      vim.b[buf].nir_target = label
      vim.cmd.redrawstatus()
    end
  end)
end

--- Overrides one setting for the current file; with no value, takes the override back.
---@param assignment string
function M.set(assignment)
  local key, value = assignment:match('^([^=]*)=?(.*)$')
  local place = client.place()
  if place then
    local overrides = { [key] = value ~= '' and value or vim.NIL }
    client.request('nir/setOverrides', { textDocument = place.textDocument, overrides = overrides })
  end
end

return M
