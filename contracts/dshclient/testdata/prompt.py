"""Prints the length of one reply, and its own CPU seconds and peak kilobytes."""
import re, sys, time
from deepseek_harness import DeepSeekHarness

with DeepSeekHarness(dsh_bin=sys.argv[1], initialize_timeout_seconds=300) as harness:
    result = harness.run("hi")
print(len(result.final_response), time.process_time(), re.search(r"VmHWM:\s*(\d+)", open("/proc/self/status").read())[1])
