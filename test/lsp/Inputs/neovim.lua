-- Edits the project of neovim.test, and prints what the editor then shows. Neovim converts all positions itself.
local util = vim.lsp.util
local patience = 300000

local function say(...) io.stdout:write(table.concat({ ... }, " "), "\n") end

local function await(what, condition) assert(vim.wait(patience, condition, 5), "no " .. what) end

local published = {}
local showDiagnostics = vim.lsp.handlers["textDocument/publishDiagnostics"]
vim.lsp.handlers["textDocument/publishDiagnostics"] = function(failure, result, ...)
  showDiagnostics(failure, result, ...)
  published[vim.uri_to_bufnr(result.uri)] = result.version
end

local function sayDiagnostics(heading)
  local buffer = vim.api.nvim_get_current_buf()
  await("diagnostics", function() return published[buffer] and published[buffer] == util.buf_versions[buffer] end)
  published = {}
  say("==", heading)
  for _, each in ipairs(vim.diagnostic.get(buffer)) do
    local text = vim.fn.getline(each.lnum + 1):sub(each.col + 1, each.end_col)
    say(vim.diagnostic.severity[each.severity], each.lnum + 1, "«" .. text .. "»:", each.message)
  end
end

local function moveTo(pattern)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(pattern, "c") ~= 0, "no " .. pattern)
end

local function ask(method, more)
  local parameters = vim.tbl_extend("force", util.make_position_params(), more or {})
  local _, answer = next(assert(vim.lsp.buf_request_sync(0, method, parameters, patience)))
  assert(not answer.error, vim.inspect(answer.error))
  return answer.result
end

local function sayHover(pattern)
  moveTo(pattern)
  say(table.concat(util.convert_input_to_markdown_lines(ask("textDocument/hover").contents), "\n"))
end

local function diagnose()
  vim.cmd("edit app/Main.talus")
  sayDiagnostics("diagnostics")
  vim.fn.append(6, 'print("😀", resort)')
  sayDiagnostics("a misspelling")
  vim.fn.setline(7, 'print("😀", gradient(at: 1.0) { mètres($0) })')
  sayDiagnostics("a derivative that is not exported")
  vim.cmd("edit units/Units.talus")
  vim.fn.append(0, "@differentiable(reverse)")
  vim.cmd("buffer app/Main.talus")
  await("new check", function() return #vim.diagnostic.get(0) == 0 end)
  sayDiagnostics("after an unsaved edit of the import")
  vim.cmd("silent 7delete")
end

local function navigate()
  say("== hover")
  sayHover("énergie(")
  sayHover("ressort, at: \\$0")
  say("== a loop")
  vim.cmd("edit modèles/Ressort.talus")
  sayHover("for i")
  say("== definitions")
  for _, pattern in ipairs({ "énergie(", "mètres", "gradient" }) do
    vim.cmd("buffer app/Main.talus")
    moveTo(pattern)
    util.jump_to_location(ask("textDocument/definition")[1], "utf-16")
    say(vim.fn.expand("%:t") .. ":", vim.fn.getline("."):sub(vim.fn.col(".")))
  end
  vim.cmd("buffer app/Main.talus")
  say("== references")
  moveTo("énergie(")
  local places = ask("textDocument/references", { context = { includeDeclaration = true } })
  for _, item in ipairs(util.locations_to_items(places, "utf-16")) do
    say(vim.fn.fnamemodify(item.filename, ":.") .. ":" .. item.lnum .. ":", item.text:sub(item.col))
  end
  say("== highlights")
  moveTo("ressort =")
  say(#ask("textDocument/documentHighlight"))
end

local function complete()
  vim.o.virtualedit = "onemore"
  say("== completion")
  vim.fn.append(6, 'print("😀", énergie(ressort, at: [ressort.raid')
  vim.fn.cursor(7, 1000)
  for _, item in ipairs(util.text_document_completion_list_to_complete_items(ask("textDocument/completion"), "raid")) do
    say(item.word, item.menu)
  end
  say("== signature help")
  vim.fn.setline(7, 'print("😀", énergie(ressort, ')
  vim.fn.cursor(7, 1000)
  local lines, active = util.convert_signature_help_to_markdown_lines(ask("textDocument/signatureHelp"))
  -- Neovim 0.7 takes these UTF-16 offsets for bytes.
  local label = lines[1]
  say("«" .. label:sub(vim.str_byteindex(label, active[1], true) + 1, vim.str_byteindex(label, active[2], true)) .. "»")
  vim.cmd("silent 7delete")
end

local function listSymbols()
  say("== symbols")
  vim.cmd("buffer modèles/Ressort.talus")
  for _, item in ipairs(util.symbols_to_items(ask("textDocument/documentSymbol"), 0)) do say(item.text) end
  for _, item in ipairs(util.symbols_to_items(ask("workspace/symbol", { query = "mèt" }), 0)) do
    say(item.text, "in", vim.fn.fnamemodify(item.filename, ":t"))
  end
end

local function rewrite()
  say("== rename")
  vim.cmd("buffer app/Main.talus")
  moveTo("énergie(")
  assert(ask("textDocument/prepareRename"))
  util.apply_workspace_edit(ask("textDocument/rename", { newName = "エネルギー" }), "utf-16")
  for _, file in ipairs({ "app/Main.talus", "modèles/Ressort.talus", "tests/RessortTests.talus" }) do
    vim.cmd("buffer " .. file)
    moveTo("エネルギー")
    say(vim.fn.getline("."))
  end
  say("== formatting")
  vim.cmd("buffer app/Main.talus")
  util.apply_text_edits(ask("textDocument/formatting", util.make_formatting_params()), vim.fn.bufnr(), "utf-16")
  say(vim.fn.getline(5))
  vim.cmd("silent wall")
end

local ending
local startClient = vim.lsp.start_client
vim.lsp.start_client = function(settings)
  settings.on_exit = function(status, signal) ending = status .. " and the signal " .. signal end
  return startClient(settings)
end

local succeeded, failure = xpcall(function()
  vim.o.hidden = true
  for _, step in ipairs({ diagnose, navigate, complete, listSymbols, rewrite }) do step() end
  vim.lsp.stop_client(vim.lsp.get_active_clients())
  await("end", function() return ending end)
  say("== the server ended with", ending)
end, debug.traceback)
if not succeeded then io.stderr:write(failure, "\n") end
vim.cmd(succeeded and "qall!" or "cquit")
