# Alert rules for Prometheus, and a dashboard for Grafana.

monitoringdir = $(pkgdatadir)/monitoring
dist_monitoring_DATA = monitoring/alerts.yml monitoring/dashboard.json
