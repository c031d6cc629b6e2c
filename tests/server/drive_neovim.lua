-- Edit two files as a user would, and write what Neovim shows to result.json.
local seen = {}

local function wait_for(what, condition)
  assert(vim.wait(60000, condition, 20), 'gave up waiting for ' .. what)
end

local function wait_for_count(buffer, count)
  wait_for(count .. ' diagnostics', function() return #vim.diagnostic.get(buffer) == count end)
end

vim.cmd.edit('caller.py')
local caller = vim.api.nvim_get_current_buf()
wait_for_count(caller, 1)
local first = vim.diagnostic.get(caller)[1]
seen.code = first.code
seen.underlined =
  vim.api.nvim_buf_get_text(caller, first.lnum, first.col, first.end_lnum, first.end_col, {})[1]

vim.api.nvim_win_set_cursor(0, { first.lnum + 1, first.col })
vim.lsp.buf.hover()
wait_for('the hover', function() return vim.b[caller].lsp_floating_preview ~= nil end)
local window = vim.b[caller].lsp_floating_preview
seen.hover = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, 1, false)[1]
vim.api.nvim_win_close(window, true)

vim.cmd.split('kernel.py')
vim.cmd([[%substitute/exponent=2/exponent/]])
wait_for_count(caller, 0)
vim.cmd.undo()
wait_for_count(caller, 1)
vim.cmd.wincmd('p')

vim.fn.writefile({ '[tool.jaxlint]', 'ignore = ["JIT201"]' }, 'pyproject.toml')
wait_for_count(caller, 0)
vim.fn.writefile({ '[tool.jaxlint]' }, 'pyproject.toml')
wait_for_count(caller, 1)

vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
wait_for_count(caller, 0)
vim.cmd.write()

vim.fn.writefile({ vim.json.encode(seen) }, 'result.json')
