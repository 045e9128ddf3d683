"""CAIRN, in the parts of the paper's Figure 3.

              assigns                     task tools
    dispatcher ----> reasoner, workers  ------------> sandbox
        ^                  |    ^
        | notifies  submit |    | snapshots
        |                  v    |
        +--------------- the graph

`dispatcher`, `reasoner`, `worker` and `snapshots` are the files here. The graph is `graph/`.
"""
