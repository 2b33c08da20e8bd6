
-- A run says who runs a room, and in what state. Beside a room's own states, that can be `placing`
-- (a name that is reserved for a node), `orphaned` (its dataplane is gone), `adopting` (a node is
-- taking it over from its players) or `ended`. fleet/record.h gives the text.
--
-- Many of a batch's rooms have equal runs, and new strings and tables are most of a script's cost.
-- So each is made once, and is shared and never changed.
local runs_by_text = {}

local RUN = '^' .. ('([^\t]*)\t'):rep(9) .. '(.*)'

local function make_run(state, node, boot, epoch, core, close, standby, former_owners, offer, needs)
  local text = state .. '\t' .. node .. '\t' .. boot .. '\t' .. epoch .. '\t' .. core .. '\t'
    .. close .. '\t' .. standby .. '\t' .. former_owners .. '\t' .. offer .. '\t' .. needs
  local run = runs_by_text[text]
  if not run then
    local has_deadline = state == 'adopting' or state == 'orphaned' or state == 'ended'
    run = {
      state = state, node = node, boot = boot, epoch = epoch, core = core, close = close,
      standby = standby, former_owners = former_owners, offer = offer, needs = needs, text = text,
      has_deadline = has_deadline,
      owner = not has_deadline and node, -- the node among whose rooms it counts
      is_offered = not has_deadline and offer ~= '',
    }
    runs_by_text[text] = run
  end
  return run
end

local function parse_run(text)
  return runs_by_text[text] or make_run(text:match(RUN))
end

local function in_state(run, state)
  return make_run(state, run.node, run.boot, run.epoch, run.core, run.close, run.standby,
    run.former_owners, run.offer, run.needs)
end
