-- Writes each key if all of them are still as the caller saw them, and if the time is within the
-- range. Returns whether it did, the time in milliseconds, and what it found.
--
-- KEYS: the event, then its note and its state if it has them.
-- ARGV: earliest, latest, then for each key the value seen, the new value and its expiry.
-- An empty value is no key.

-- An event has a state and five more numbers, and a note has four. None has a leading zero.
local forms = {'^[0-4]' .. string.rep(',%d+', 4) .. ',[01]$', '^%d+' .. string.rep(',%d+', 3) .. '$'}

-- A damaged value reads as no key, and is overwritten. Its event may then be handled again.
local function read(key, form)
  local value = redis.pcall('GET', key)
  if type(value) == 'table' and not string.find(value.err, 'WRONGTYPE') then
    error(value)
  end
  if type(value) ~= 'string' or not string.find(value, form) or string.find(',' .. value, ',0%d') then
    return ''
  end
  for number in string.gmatch(value, '%d+') do
    if #number > 19 or (#number == 19 and number > '9223372036854775807') then
      return ''
    end
  end
  return value
end

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local applied = now >= tonumber(ARGV[1]) and now <= tonumber(ARGV[2])
local found = {'', '', ''}
for i, key in ipairs(KEYS) do
  found[i] = read(key, forms[math.min(i, 2)])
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
return {applied and 1 or 0, now, found[1], found[2], found[3]}
