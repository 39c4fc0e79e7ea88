# Every GPU of the machine, or two processes on a CPU.
defaults: [default, _self_]
devices: auto
strategy: ddp
