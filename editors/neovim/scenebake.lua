-- For Neovim 0.11 or later: add these lines to init.lua.
vim.lsp.config("scenebake", { cmd = { "scenebake", "lsp" }, filetypes = { "ron" }, root_markers = { "Cargo.toml" } })
vim.lsp.enable("scenebake")
