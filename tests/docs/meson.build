executable('doc-tables', 'tables.c', dependencies: common)
