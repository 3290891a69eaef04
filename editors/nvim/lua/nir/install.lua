--- Finds or builds the server and the tree-sitter parsers, from the repository that this plugin is part of.
local M = {}

local repository = vim.fs.normalize(vim.fs.joinpath(debug.getinfo(1, 'S').source:sub(2), '../../../../..'))

---@param language string
---@param path string
---@return string
local function grammar_file(language, path)
  return vim.fs.joinpath(repository, 'tree-sitter-nir', language, path)
end

--- The server that `:Nir install` built, or else the one on PATH.
---@return string
function M.server()
  local built = vim.fs.joinpath(repository, 'target/release/nir-lsp')
  return vim.fn.executable(built) == 1 and built or 'nir-lsp'
end

---@param done fun(problem: string?)
function M.build_server(done)
  if vim.fn.executable('cargo') == 0 then
    return done('Building the server needs cargo. Install Rust, then try again.')
  end
  local command = { 'cargo', 'build', '--release', '--locked', '--target-dir', 'target' }
  vim.system(
    command,
    { cwd = repository },
    vim.schedule_wrap(function(result)
      done(result.code ~= 0 and result.stderr or nil)
    end)
  )
end

---@return string
function M.compiler()
  return vim.env.CC or 'cc'
end

--- Loads a parser with its highlight query. The first use, and the first after an update, compiles it.
---@param language string
---@param done fun(problem: string?)
function M.load_parser(language, done)
  local source = grammar_file(language, 'src/parser.c')
  local library = vim.fs.joinpath(vim.fn.stdpath('cache') --[[@as string]], 'nir-lsp', language .. '.so')
  local function load()
    local query = vim.fn.readfile(grammar_file(language, 'queries/highlights.scm'))
    vim.treesitter.query.set(language, 'highlights', table.concat(query, '\n'))
    local _, problem = vim.treesitter.language.add(language, { path = library })
    done(problem)
  end
  if vim.fn.getftime(library) >= vim.fn.getftime(source) then
    return load()
  end
  if vim.fn.executable(M.compiler()) == 0 then
    return done('Compiling the parser needs a C compiler. Install one, or set $CC.')
  end

  -- Another Neovim may have the library loaded, so it is replaced and not overwritten.
  local unfinished = ('%s.%d'):format(library, vim.uv.hrtime())
  local command = { M.compiler(), '-shared', '-fPIC', '-O1', '-I', vim.fs.dirname(source), '-o', unfinished }
  vim.list_extend(command, vim.fn.globpath(vim.fn.escape(vim.fs.dirname(source), ','), '*.c', true, true))
  vim.fn.mkdir(vim.fs.dirname(library), 'p')
  vim.system(
    command,
    {},
    vim.schedule_wrap(function(result)
      if result.code ~= 0 then
        return done(result.stderr)
      end
      vim.uv.fs_rename(unfinished, library)
      load()
    end)
  )
end

return M
