-- For wrk: post the file named after "--", and end with one line of JSON.
local threads = {}
refused = 0

function setup(thread)
  table.insert(threads, thread)
end

function init(arguments)
  wrk.method = "POST"
  wrk.headers["Content-Type"] = "application/json"
  wrk.body = assert(io.open(arguments[1], "rb")):read("*a")
end

function response(status)
  if status ~= 200 then refused = refused + 1 end
end

function done(summary)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.timeout
  for _, thread in ipairs(threads) do failed = failed + thread:get("refused") end
  print(string.format('{"rate": %f, "failed": %d}',
    summary.requests / summary.duration * 1e6, failed))
end
