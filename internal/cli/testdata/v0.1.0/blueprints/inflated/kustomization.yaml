resources: [../point]
helmGlobals: {chartHome: ..}
helmCharts: [{name: inflated, releaseName: other}]
