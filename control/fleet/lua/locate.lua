-- Takes a batch of instances. Gives each the owner's ownership and the run; or 'ended', or 'none' if
-- Redis knows nothing of it, and ''.
local wanted, results = column(0, 1), {}

for i, text in ipairs(call_with_all('HMGET', instances, wanted)) do
  local run = text and parse_run(text)
  if run and run.state ~= 'ended' then
    results[2 * i - 1], results[2 * i] = ownership_of(run), text
  else
    results[2 * i - 1], results[2 * i] = (run or has_ended(wanted[i])) and 'ended' or 'none', ''
  end
end
return results
