# RPM packages, split as the Debian ones are. Give `--without file_source` where there is no avro-c.
# SPDX-License-Identifier: Apache-2.0

%bcond_without file_source
%global plugindir %{_libdir}/millrace/1
%global unitdir %{_prefix}/lib/systemd/system

Name:           millrace
Version:        0.1.0
Release:        1%{?dist}
Summary:        Moves Kafka topics into ClickHouse, exactly once
License:        Apache-2.0
Source0:        millrace-%{version}.tar.xz

BuildRequires:  gcc make libtool-ltdl-devel systemd-rpm-macros tzdata
BuildRequires:  pkgconfig(cmocka) pkgconfig(jansson) pkgconfig(libconfig) pkgconfig(libcurl)
BuildRequires:  pkgconfig(liblz4) pkgconfig(libmicrohttpd) pkgconfig(libpcre2-8)
BuildRequires:  pkgconfig(libxxhash) pkgconfig(libzstd) pkgconfig(rdkafka) pkgconfig(zlib)
%if %{with file_source}
BuildRequires:  bzip2-devel pkgconfig(avro-c) pkgconfig(liblzma) pkgconfig(snappy)
%endif
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}
Requires(post): systemd
Recommends:     %{name}-plugin-clickhouse %{name}-plugin-kafka %{name}-plugin-schemas

%description
A small daemon whose sources, converters, transforms and sinks are plugins.

%package libs
Summary:        The library that millrace and its plugins share
Requires:       tzdata
%description libs
Records, values, options, JSON and calendars for millrace and its plugins.

%package devel
Summary:        Headers, examples and a conformance kit for millrace plugins
Requires:       %{name}%{?_isa} = %{version}-%{release}
%if %{with file_source}
Requires:       %{name}-plugin-file%{?_isa} = %{version}-%{release}
%endif
%description devel
What "millrace new-plugin" and "millrace test-plugin" need.

%package plugin-kafka
Summary:        The Kafka source for millrace
Requires:       %{name}%{?_isa} = %{version}-%{release}
%description plugin-kafka
Reads topics as a member of a consumer group, and writes dead letters.

%package plugin-clickhouse
Summary:        The ClickHouse sink for millrace
Requires:       %{name}%{?_isa} = %{version}-%{release}
%description plugin-clickhouse
Inserts records into ClickHouse over HTTP.

%package plugin-schemas
Summary:        The Avro, Protobuf and JSON Schema converters for millrace
Requires:       %{name}%{?_isa} = %{version}-%{release}
%description plugin-schemas
Decodes messages with schemas from a registry or from files.

%if %{with file_source}
%package plugin-file
Summary:        The file source for millrace
Requires:       %{name}%{?_isa} = %{version}-%{release}
%description plugin-file
Reads lines of text and Avro container files.
%endif

%prep
%setup -q

%build
%configure --with-systemdsystemunitdir=%{unitdir} %{!?with_file_source:--disable-file-source}
%make_build

%install
%make_install
find %{buildroot} -name '*.la' -delete
mkdir -p %{buildroot}%{_sysconfdir}/millrace
mv %{buildroot}%{_datadir}/millrace/millrace.conf %{buildroot}%{_sysconfdir}/millrace

%check
%make_build check

%post
systemd-sysusers millrace.conf
%systemd_post millrace.service

%preun
%systemd_preun millrace.service

%postun
%systemd_postun_with_restart millrace.service

%files
%doc %{_datadir}/doc/millrace
%dir %{_sysconfdir}/millrace
%config(noreplace) %{_sysconfdir}/millrace/millrace.conf
%{_bindir}/millrace
%dir %{_libdir}/millrace
%dir %{plugindir}
%{plugindir}/converter-{bytes,json,string}.so
%{plugindir}/sink-file.so
%{plugindir}/transform-*.so
%{_mandir}/man[157]/*
%{_datadir}/bash-completion/completions/millrace
%dir %{_datadir}/millrace
%{_datadir}/millrace/monitoring
%{unitdir}/millrace*.service
%{_prefix}/lib/sysusers.d/millrace.conf

%files libs
%license LICENSE
%{_libdir}/libmillrace.so.*

%files devel
%{_includedir}/millrace
%{_mandir}/man3/*
%{_libdir}/libmillrace.so
%{_libdir}/pkgconfig/millrace.pc
%{_libexecdir}/millrace
%{_datadir}/millrace/examples

%files plugin-kafka
%{plugindir}/source-kafka.so

%files plugin-clickhouse
%{plugindir}/sink-clickhouse.so

%files plugin-schemas
%{_libdir}/millrace/libmillrace-registry*.so
%{plugindir}/converter-{avro,json-schema,protobuf}.so

%if %{with file_source}
%files plugin-file
%{plugindir}/source-file.so
%endif
