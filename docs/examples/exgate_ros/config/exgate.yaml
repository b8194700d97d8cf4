# docs/ros.md lists every parameter. Those that are launch arguments, such as `model`, are set there.
/**:
  ros__parameters:
    max_rate: 0.0
    frame_timeout: 2.0
    percept_lifetime: 1.0
    trace_megabytes: 200.0
