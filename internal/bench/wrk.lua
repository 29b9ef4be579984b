-- Sends the requests of a file in turn, from a random line on. A line is a path, a tab and a body.
local requests, last = {}, 0

function init(args)
  local json = { ["Content-Type"] = "application/json", Host = wrk.headers.Host }
  for line in io.lines(args[1]) do
    local path, body = line:match("^(.-)\t(.*)$")
    requests[#requests + 1] = body == "" and wrk.format("GET", path) or wrk.format("POST", path, json, body)
  end
  math.randomseed(os.time())
  last = math.random(#requests)
end

function request()
  last = last % #requests + 1
  return requests[last]
end

function done(summary)
  local e = summary.errors
  io.write(string.format("totals: %d %d %d\n", summary.requests, summary.duration, e.connect + e.read + e.write + e.status + e.timeout))
end
