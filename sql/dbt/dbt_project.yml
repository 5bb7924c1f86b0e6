name: sqlsplit
config-version: 2
macro-paths: [macros]
