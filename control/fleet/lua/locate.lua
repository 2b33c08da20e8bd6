-- Takes a batch of instances. Gives each the owner's ownership, the run and the description; or
-- 'ended', or 'none' if Redis knows nothing of it, and '' twice.
local wanted, fields, results = column(0, 1), {}, {}

for i, instance in ipairs(wanted) do
  fields[2 * i - 1], fields[2 * i] = instance, description_field(instance)
end
local texts = call_with_all('HMGET', instances, fields)
for i, instance in ipairs(wanted) do
  local run, at = texts[2 * i - 1] and parse_run(texts[2 * i - 1]), 3 * i - 2
  if run and run.state ~= 'ended' then
    results[at], results[at + 1], results[at + 2] = ownership_of(run), run.text, texts[2 * i]
  else
    results[at], results[at + 1], results[at + 2] =
      (run or has_ended(instance)) and 'ended' or 'none', '', ''
  end
end
return results
