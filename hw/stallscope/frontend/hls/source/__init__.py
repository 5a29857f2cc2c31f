"""From a project's files to a module: `compiling.py` runs clang on what `rewriter.py` has made of each."""
