local client = require('nir.client')
local preview = require('nir.preview')
local target = require('nir.target')

---@type vim.lsp.Config
return {
  cmd = { require('nir.install').server() },
  filetypes = { 'nir', 'tgsi' },
  -- The server finds each file's nir-lsp.toml by itself, so one serves all folders.
  reuse_client = function(running, config)
    return running.name == config.name and not running:is_stopped()
  end,
  get_language_id = function(_, filetype)
    return 'mesa-' .. filetype
  end,
  init_options = { extension = true, prompts = true },
  capabilities = { window = { showDocument = { support = true } } },
  on_init = vim.schedule_wrap(preview.server_started),
  on_attach = function(_, buf)
    require('nir.buffer').attach(buf)
  end,
  on_exit = vim.schedule_wrap(function(code, signal)
    preview.server_stopped()
    if code ~= 0 or (signal ~= 0 and signal ~= 15) then
      client.complain('The server stopped unexpectedly. :Nir restart starts it again, and :Nir log shows the cause.')
    end
  end),
  handlers = {
    ['nir/showPreview'] = function(_, shown)
      preview.show(shown)
    end,
    ['nir/previewChanged'] = function(_, changed)
      preview.update(changed)
    end,
    ['nir/targetChanged'] = function()
      target.refresh()
    end,
    ['nir/logChanged'] = function()
      require('nir.tree').refresh()
    end,
    ['window/showDocument'] = function(_, params)
      return client.show_document(params)
    end,
    ['nir/prompt'] = function(_, question)
      return client.prompt(question)
    end,
    ['nir/pick'] = function(_, question)
      return client.pick(question)
    end,
  },
}
