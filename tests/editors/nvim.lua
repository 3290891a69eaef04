-- Drives the plugin in headless Neovim. tests/editors/run starts it in a scratch folder with mandelbrot.nir.

local TIMEOUT_MS = 30000

local messages = {}
---@diagnostic disable-next-line: duplicate-set-field
vim.notify = function(message)
  table.insert(messages, message)
end

local function wait_for(what, condition)
  local found
  vim.wait(TIMEOUT_MS, function()
    found = condition()
    return found and true or false
  end, 20)
  assert(found, ('timed out waiting for %s; messages: %s'):format(what, vim.inspect(messages)))
  return found
end

local function text(buf)
  return table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false), '\n')
end

local function contains(buf, wanted)
  return vim.api.nvim_buf_is_valid(buf) and text(buf):find(wanted, 1, true) ~= nil
end

local function go_to(wanted)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search('\\V' .. wanted, 'c') > 0, 'no ' .. wanted)
  vim.api.nvim_exec_autocmds('CursorMoved', { buffer = 0 })
end

local function screen()
  vim.cmd('redraw!')
  local rows = {}
  for row = 1, vim.o.lines do
    local cells = {}
    for column = 1, vim.o.columns do
      cells[column] = vim.fn.screenstring(row, column)
    end
    rows[row] = table.concat(cells)
  end
  return table.concat(rows, '\n')
end

--- Opens the hover as `K` does, and returns its text.
local function hover()
  vim.lsp.buf.hover()
  local win = wait_for('a hover', function()
    return vim.b.lsp_floating_preview
      and vim.api.nvim_win_is_valid(vim.b.lsp_floating_preview)
      and vim.b.lsp_floating_preview
  end)
  local shown = text(vim.api.nvim_win_get_buf(win))
  vim.api.nvim_win_close(win, true)
  return shown
end

local function code_action(title)
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return action.title == title
    end,
  })
end

--- Makes the next pickers choose the first item that holds each of these texts.
local function will_pick(...)
  local answers = { ... }
  ---@diagnostic disable-next-line: duplicate-set-field
  vim.ui.select = function(items, options, choose)
    local answer = table.remove(answers, 1)
    for index, item in ipairs(items) do
      if options.format_item(item):find(answer, 1, true) then
        return choose(item, index)
      end
    end
    error(('no %s in %s'):format(answer, vim.inspect(items)))
  end
end

local function will_type(answer)
  ---@diagnostic disable-next-line: duplicate-set-field
  vim.ui.input = function(_, confirm)
    confirm(answer)
  end
end

local function preview_buffer(kind)
  return wait_for('the ' .. kind .. ' preview', function()
    return vim.iter(vim.api.nvim_list_bufs()):find(function(buf)
      return vim.api.nvim_buf_get_name(buf):match('^nir://%d+/' .. kind .. '$')
    end)
  end)
end

local function linked_lines(buf)
  local marks = vim.api.nvim_buf_get_extmarks(buf, vim.api.nvim_create_namespace('nir.link'), 0, -1, {})
  return table.concat(
    vim.tbl_map(function(mark)
      return vim.api.nvim_buf_get_lines(buf, mark[2], mark[2] + 1, true)[1]
    end, marks),
    '\n'
  )
end

local passed = 0
local function step(name, run)
  run()
  passed = passed + 1
  io.stdout:write('ok: ', name, '\n')
end

vim.o.wrap = false
vim.cmd.edit('mandelbrot.nir')
local source, source_win = vim.api.nvim_get_current_buf(), vim.api.nvim_get_current_win()
local original = text(source)

step('hints appear', function()
  wait_for('hints', function()
    return #vim.lsp.inlay_hint.get({ bufnr = source }) > 0
  end)
  go_to('%38 = ')
  vim.cmd('normal! zt')
  wait_for('div and con on the screen', function()
    local shown = screen()
    return shown:match('div[^\n]*%%38 = @load_barycentric_pixel') and shown:match('con[^\n]*%%43 = @load_ubo_vec4')
  end)
end)

step('tree-sitter colours the text, and the server folds it', function()
  wait_for('the parser', function()
    return vim.treesitter.highlighter.active[source]
  end)
  go_to('loop {')
  vim.treesitter.get_parser(source):parse(true)
  assert(vim.list_contains(vim.treesitter.get_captures_at_cursor(), 'keyword.repeat'))
  wait_for('folds', function()
    return vim.fn.foldlevel(vim.fn.line('.') + 1) > vim.fn.foldlevel(vim.fn.line('.') - 2)
  end)
end)

step('the AMD hover follows the target', function()
  go_to('load_barycentric_pixel')
  local shown = hover()
  assert(shown:find('load_vector_arg_amd') and shown:find('persp_center') and shown:find('wave64'), shown)
  will_pick('ave size', '32')
  vim.cmd('Nir target')
  wait_for('the new target', function()
    return vim.endswith(vim.b.nir_target or '', ' · gfx10.3 · wave32 · ps')
  end)
  assert(hover():find('wave32'))
  vim.cmd('Nir target amd.wave_size=')
  wait_for('the old target', function()
    return vim.endswith(vim.b.nir_target or '', ' · gfx10.3 · wave64 · ps')
  end)
end)

step('trivialize edits the text, and one undo restores it', function()
  code_action('Apply legacy trivialize')
  wait_for('the edit', function()
    return contains(source, 'legacy_fabs=1')
  end)
  vim.cmd.undo()
  assert(text(source) == original)
end)

local tgsi
step('TGSI opens beside the source and follows an edit', function()
  code_action('Open TGSI side by side')
  tgsi = preview_buffer('tgsi')
  assert(vim.fn.winlayout()[1] == 'row' and not vim.bo[tgsi].modifiable and vim.bo[tgsi].filetype == 'tgsi')
  assert(contains(tgsi, 'BGNLOOP') and not contains(tgsi, 'MAX '))
  vim.cmd('%s/%27 = fadd/%27 = fmax/')
  wait_for('MAX', function()
    return contains(tgsi, 'MAX ')
  end)
end)

step('the cursor is linked both ways', function()
  go_to('%27 = fmax')
  assert(linked_lines(tgsi):find('MAX '), linked_lines(tgsi))
  vim.api.nvim_set_current_win(vim.fn.bufwinid(tgsi))
  go_to('DP2')
  assert(linked_lines(source):find('fdot2_replicated'), linked_lines(source))
  vim.api.nvim_set_current_win(source_win)
end)

step('a broken shader keeps the last TGSI, marked as stale', function()
  vim.cmd('%s/%27 = fmax %93/%27 = fmax %999/')
  wait_for('the stale mark', function()
    return screen():find('TGSI · stale')
  end)
  assert(contains(tgsi, 'MAX ') and #vim.diagnostic.get(source, { severity = vim.diagnostic.severity.ERROR }) == 1)
  vim.cmd('%s/%999/%93/')
  wait_for('a fresh preview', function()
    return not screen():find('stale')
  end)
end)

step('optimizing shortens the TGSI', function()
  local before = vim.api.nvim_buf_line_count(tgsi)
  vim.cmd('Nir optimize')
  wait_for('fewer lines', function()
    return vim.api.nvim_buf_line_count(tgsi) < before
  end)
end)

step('a pass is previewed as a diff', function()
  will_pick('nir_legacy_trivialize')
  vim.cmd('Nir pass')
  local after = preview_buffer('pass')
  assert(
    vim.wo.diff and contains(after, 'legacy_fabs=1') and not contains(preview_buffer('pass%-before'), 'legacy_fabs=1')
  )
  will_pick('Apply')
  vim.cmd('normal ga')
  wait_for('no progress', function()
    return vim.b[after].nir_heading:find('no progress')
  end)
  vim.cmd.tabclose()
  vim.cmd.undo()
end)

step('a pass takes parameters', function()
  will_pick('nir_opt_peephole_select')
  will_type('limit:3')
  vim.cmd('Nir pass')
  assert(vim.b[preview_buffer('pass')].nir_heading:find('limit:3'))
  vim.cmd.tabclose()
end)

step(':Nir completes subcommands, passes, parameters and settings', function()
  local function completes(line, word)
    local words = vim.fn.getcompletion(line, 'cmdline')
    assert(vim.list_contains(words, word), vim.inspect(words))
  end
  completes('Nir tr', 'trivialize')
  completes('Nir pass nir_opt_d', 'nir_opt_dce')
  completes('Nir target amd.gfx=', 'amd.gfx=gfx9')
  assert(vim.fn.getcompletion('Nir pass nir_opt_peephole_select=', 'cmdline')[1]:find('=limit:'))
end)

local opcodes = { 'max', 'min' }
--- The chosen chip still holds, and the TGSI is named after `name` and follows an edit of it.
local function goes_on(name)
  vim.cmd(('%%s/%%27 = f%s/%%27 = f%s/ | write'):format(opcodes[1], opcodes[2]))
  opcodes = { opcodes[2], opcodes[1] }
  wait_for('the TGSI of ' .. name, function()
    local heading = vim.b[tgsi].nir_heading
    return contains(tgsi, opcodes[1]:upper() .. ' ') and heading:find(name, 1, true) and not heading:find('stale')
  end)
  vim.b.nir_target = nil
  go_to('%27 = ')
  assert(linked_lines(tgsi):find(opcodes[1]:upper()), linked_lines(tgsi))
  wait_for('the chosen chip', function()
    return (vim.b.nir_target or ''):find('gfx9')
  end)
end

step('a preview says that its source is closed, and goes on with it', function()
  vim.cmd('Nir target amd.gfx=gfx9')
  goes_on('mandelbrot.nir')
  vim.cmd('enew | bwipeout ' .. source)
  wait_for('the stale mark', function()
    return vim.b[tgsi].nir_heading:find('source is closed')
  end)
  vim.cmd.edit('mandelbrot.nir')
  goes_on('mandelbrot.nir')
end)

step('the preview and the target go along with :saveas and a rename', function()
  vim.cmd.saveas('saved.nir')
  goes_on('saved.nir')
  vim.lsp.util.rename(vim.fs.abspath('saved.nir'), vim.fs.abspath('renamed.nir'))
  goes_on('renamed.nir')
end)

step('they outlast a restart of the server', function()
  local old = vim.lsp.get_clients({ bufnr = 0 })[1].id
  vim.cmd('Nir restart')
  wait_for('a new client', function()
    local client = vim.lsp.get_clients({ bufnr = 0 })[1]
    return client and client.id ~= old
  end)
  goes_on('renamed.nir')
  vim.cmd.only()
end)

step('one dump is opened from a log on disk', function()
  local second = original:gsub('name: %w+', 'name: second')
  vim.fn.writefile(vim.split(original .. '\nnir_opt_cse\n' .. second, '\n'), 'passes.log')
  will_pick('second')
  vim.cmd('Nir dump passes.log')
  wait_for('the dump, with hints', function()
    return contains(0, 'name: second') and #vim.lsp.inlay_hint.get({ bufnr = 0 }) > 0
  end)
  assert(select(2, text(0):gsub('shader: MESA', '')) == 1)
end)

step('a log is recognised by its content', function()
  vim.cmd.edit('passes.log')
  assert(vim.bo.filetype == 'nir')
  vim.fn.writefile(vim.split('It fails here:\n' .. original, '\n'), 'report.txt')
  vim.cmd.edit('report.txt')
  assert(vim.bo.filetype == 'nir')
end)

step(':Nir attach is remembered', function()
  vim.fn.writefile({ 'It goes wrong here:', '32x4 %1 = @load_frag_coord' }, 'notes.txt')
  vim.cmd.edit('notes.txt')
  assert(vim.bo.filetype == 'text')
  vim.cmd('Nir attach')
  vim.cmd('bwipeout | edit notes.txt')
  assert(vim.bo.filetype == 'nir')
end)

local two_shaders = vim.list_extend({ 'nir_opt_dce' }, vim.fn.readfile('compute.nir'))
vim.list_extend(two_shaders, vim.fn.readfile('miscompile.log'))

step('bisect from another shader finds the culprit, and its report leads there', function()
  vim.fn.writefile(two_shaders, 'two.log')
  vim.cmd.edit('two.log')
  vim.cmd('Nir bisect')
  vim.api.nvim_set_current_win(vim.fn.bufwinid(preview_buffer('bisect')))
  go_to('nir_opt_peephole_select')
  vim.cmd('Nir diff')
  assert(contains(preview_buffer('diff'), 'nir_opt_peephole_select'))
  vim.cmd.normal('\r')
  wait_for('the culprit', function()
    return vim.fn.expand('%:t') == 'two.log' and vim.fn.getline(vim.fn.line('.') - 1) == 'nir_opt_peephole_select'
  end)
  vim.cmd.only()
end)

step('a log that is not open is stepped through and bisected', function()
  vim.fn.writefile(vim.fn['repeat']({ ('The driver says something.'):rep(40) }, 52000), 'large.log')
  vim.fn.writefile(two_shaders, 'large.log', 'a')
  vim.cmd('Nir shaders large.log')
  local tree = preview_buffer('shaders')
  for _, row in ipairs({ 'VERTEX', 'nir_opt_cse' }) do
    wait_for(row, function()
      return contains(tree, row)
    end)
    go_to(row)
    vim.cmd.normal('\r')
  end
  wait_for('the dump', function()
    return contains(0, '// dump 3 of') and vim.b.nir_target
  end)
  vim.cmd('Nir next')
  wait_for('the next dump', function()
    return contains(0, '// dump 4 of') and vim.b.nir_target
  end)
  vim.cmd('Nir bisect')
  wait_for('the verdict', function()
    return text(tree):find('nir_opt_peephole_select[^\n]*results differ')
  end)
  vim.cmd.only()
end)

step("a driver's log has hints, named arguments and the lowering, with no settings", function()
  vim.cmd.edit('radv.log')
  wait_for('hints and the target', function()
    return #vim.lsp.inlay_hint.get({ bufnr = 0 }) > 0 and vim.b.nir_target
  end)
  assert(vim.b.nir_target:find('Mesa 26.1') and vim.b.nir_target:find('gfx11'), vim.b.nir_target)
  go_to('load_scalar_arg_amd (base=2')
  local shown = hover()
  assert(shown:find('workgroup_ids[0]', 1, true), shown)
  code_action('Apply legacy trivialize')
  wait_for('the refusal', function()
    -- Neovim 0.11 echoes a server's message, and later ones pass it to vim.notify.
    return (table.concat(messages) .. vim.fn.execute('messages')):find('nothing to trivialize')
  end)
  code_action('Preview optimizing and lowering to registers')
  local lowered = preview_buffer('registers')
  assert(contains(lowered, '@decl_reg') and not vim.bo.modified, text(lowered))
  code_action('Optimize and lower to registers')
  wait_for('registers', function()
    return contains(0, '@decl_reg')
  end)
  assert(contains(0, 'p_startpgm'))
  vim.cmd('edit! | only')
end)

step('a dump of 26.2 has its TGSI', function()
  vim.cmd.edit('loop.nir')
  wait_for('the target', function()
    return vim.b.nir_target
  end)
  vim.cmd('Nir tgsi')
  assert(contains(preview_buffer('tgsi'), 'MAD '))
  vim.cmd.only()
end)

step(':Nir install shows why a build failed, and starts the server that it built', function()
  local function cargo_is(script)
    vim.fn.mkdir('tools', 'p')
    vim.fn.writefile({ '#!/bin/sh', script }, 'tools/cargo')
    vim.fn.setfperm('tools/cargo', 'rwx------')
    vim.cmd('Nir install')
  end
  vim.env.PATH = vim.fs.abspath('tools') .. ':' .. vim.env.PATH
  cargo_is('test -f server/Cargo.toml && echo "cannot $*" >&2; exit 1')
  wait_for('the failure', function()
    return table.concat(messages):find('cannot build --release', 1, true)
  end)
  local old = vim.lsp.get_clients({ bufnr = 0 })[1].id
  cargo_is('exit 0')
  wait_for('a new client', function()
    local client = vim.lsp.get_clients({ bufnr = 0 })[1]
    return client and client.id ~= old
  end)
end)

step('a wrong rule in a Python file is marked, and proved once it is corrected', function()
  vim.cmd('tabedit rules.py')
  local found = wait_for('a diagnostic', function()
    return vim.diagnostic.get(0)[1]
  end)
  assert(found.message:find('a@64 = ', 1, true), found.message)
  assert(#vim.lsp.get_clients({ bufnr = 0, method = 'textDocument/formatting' }) == 0)
  vim.cmd('%s/a, 32/a, 64/')
  wait_for('no diagnostic', function()
    return #vim.diagnostic.get(0) == 0
  end)
  go_to('ushr')
  assert(hover():find('proved', 1, true))
  vim.cmd('bwipeout!')
end)

step('health and help work', function()
  vim.cmd.checkhealth('nir')
  wait_for('the report', function()
    return contains(0, 'The tgsi parser is loaded')
  end)
  assert(not contains(0, 'ERROR'), text(0))
  vim.cmd.help(':Nir')
  assert(contains(0, ':Nir trivialize'))
end)

step('a crashed server gets a message', function()
  for _, pid in ipairs(vim.api.nvim_get_proc_children(vim.fn.getpid())) do
    vim.uv.kill(pid, 'sigkill')
  end
  wait_for('the message', function()
    return table.concat(messages):find(':Nir restart', 1, true)
  end)
end)

io.stdout:write(('nvim: %d passed, 0 failed\n'):format(passed))
