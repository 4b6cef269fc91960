-- wrk posts each line of a file, a signature and a body with a space between, in turn.
local requests, sent = {}, 0

function init(arguments)
  for line in io.lines(arguments[1]) do
    local signature, body = line:match("(%S+) (.*)")
    local headers = {["Content-Type"] = "application/json", ["X-Webhook-Signature"] = signature}
    requests[#requests + 1] = wrk.format("POST", nil, headers, body)
  end
end

function request()
  sent = sent + 1
  return requests[(sent - 1) % #requests + 1]
end

function done(summary, latency)
  print(summary.requests, summary.duration, latency:percentile(99), summary.errors.status + summary.errors.timeout)
end
