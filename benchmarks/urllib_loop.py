"""The peer to beat: a new urllib connection and a flushed line for each call.

Usage: urllib_loop.py URL CALLS OUT
"""

import hashlib
import json
import sys
import urllib.request

url, calls, out = sys.argv[1:]
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
with open(out, "w") as file:
    for number in range(int(calls)):
        prompt = f"{'A line of the policy. ' * 92}\n\n---\n\nCase {number}"
        asked = {"instructions": "Decide.", "input": prompt, "schema": {}, "max_tokens": 64}
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(url, json.dumps(asked).encode(), headers)
        with opener.open(request, timeout=30) as reply:
            answer = json.load(reply)
        record = {"prompt": hashlib.sha256(prompt.encode()).hexdigest(), "run": number, **answer}
        print(json.dumps(record), file=file, flush=True)
