-- Writes each key if all of them are still as the caller saw them, and if the time is within the
-- range. Returns whether it did, the time in milliseconds, and what it found.
--
-- KEYS: the event, and its note if it has one.
-- ARGV: earliest, latest, then for each key the value seen, the new value and its expiry.
-- An empty value is no key.
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local applied = now >= tonumber(ARGV[1]) and now <= tonumber(ARGV[2])
local found = {'', ''}
for i, key in ipairs(KEYS) do
  found[i] = redis.call('GET', key) or ''
  applied = applied and found[i] == ARGV[3 * i]
end
if applied then
  for i, key in ipairs(KEYS) do
    local value = ARGV[3 * i + 1]
    if value ~= found[i] and value ~= '' then
      redis.call('SET', key, value, 'PXAT', ARGV[3 * i + 2])
    end
  end
end
return {applied and 1 or 0, now, found[1], found[2]}
