helmGlobals: {chartHome: ..}
helmCharts: [{name: plain}]
