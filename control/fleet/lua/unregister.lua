-- Takes a batch of instances that are registered as this node's, and that its dataplane does not
-- have. Gives them up.
local wanted = column(0, 1)

load_runs(wanted)
for _, instance in ipairs(wanted) do
  local run = run_of(instance)
  local is_mine = run and run.owner == me
  if is_mine and run.state == 'placing' then
    drop(instance)
  elseif is_mine then
    orphan(instance, run)
  end
end
save()
