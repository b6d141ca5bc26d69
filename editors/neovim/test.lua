-- Writes a variant with references in headless Neovim, by completion alone but for its commas.
-- Run it in a copy of `../game`: nvim --headless -u scenebake.lua -l test.lua

vim.cmd.filetype("on")
vim.cmd.edit("assets/sniper.prefab.ron")
vim.o.virtualedit = "onemore"

---@param what string
---@param is_done fun(): boolean
local function await(what, is_done)
    assert(vim.wait(20000, is_done, 10), "no sign of " .. what)
end

await("the server", function()
    return #vim.lsp.get_clients({ bufnr = 0 }) > 0
end)
local client = vim.lsp.get_clients({ bufnr = 0 })[1]

---@param method string
---@return any
local function ask(method)
    local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
    return assert(client:request_sync("textDocument/" .. method, params, 20000, 0)).result
end

--- Takes the completion with a label, and goes to its first tab stop.
---@param label string
local function pick(label)
    for _, item in ipairs(ask("completion").items) do
        if item.label == label then
            local edit = item.textEdit
            local stop = (edit.newText:find("%$1") or #edit.newText + 1) - 1
            edit.newText = edit.newText:gsub("%$%d", "")
            vim.lsp.util.apply_text_edits({ edit }, vim.api.nvim_get_current_buf(), client.offset_encoding)
            vim.api.nvim_win_set_cursor(0, { 1, edit.range.start.character + stop })
            return
        end
    end
    error(label .. " is not offered in " .. vim.api.nvim_get_current_line())
end

--- Steps over some closing marks, and types a comma.
---@param closers integer
local function next_item(closers)
    local column = vim.api.nvim_win_get_cursor(0)[2] + closers
    vim.api.nvim_buf_set_text(0, 0, column, 0, column, { ", " })
    vim.api.nvim_win_set_cursor(0, { 1, column + 2 })
end

for _, step in ipairs({ "Prefab", "prefab", "tower", 1, "components", "Team", "Red", 1, "Aim", "target", '"G:player"', 0, "muzzle", "sight" }) do
    if type(step) == "number" then
        next_item(step)
    else
        pick(step)
    end
end
local expected = 'Prefab(root: Object(prefab: "tower", components: [Team(Red), Aim(target: "G:player", muzzle: "sight")]))'
assert(vim.api.nvim_get_current_line() == expected, vim.api.nvim_get_current_line())
assert(ask("hover").contents.value:find("tower/gun/sight"))
assert(ask("definition")[1].uri:find("tower.prefab.ron"))

vim.api.nvim_set_current_line((expected:gsub("Team", "Taem")))
await("the diagnostic", function()
    return vim.tbl_get(vim.diagnostic.get(0), 1, "code") == "SB0201"
end)
vim.lsp.buf.code_action({ apply = true, range = { start = { 1, 0 }, ["end"] = { 1, #expected - 1 } } })
await("the quick fix", function()
    return vim.api.nvim_get_current_line() == expected and #vim.diagnostic.get(0) == 0
end)
vim.cmd.write()
