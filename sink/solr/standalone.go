package solr

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"sluice/sink"
	"sluice/sink/cluster"
)

// standalone is a Solr without ZooKeeper. It has no API to copy a config set, so the generations
// share the user's. A core's folder keeps the name that the core was created with.
type standalone struct{ *backend }

func checkStandalone(config cluster.Config) error {
	switch {
	case config.ConfigSet == "" || config.ConfigSet == defaultConfigSet:
		return fmt.Errorf("a standalone Solr needs a config set for this index alone: copy configsets/%s to configsets/%s "+
			"in Solr's home, and give the sink `config_set: %[2]s`", defaultConfigSet, config.Index)
	case config.Shards > 1, config.Replicas != nil && *config.Replicas > 0, config.Routing != "", len(config.URLs) > 1:
		return errors.New("shards, replicas, routing and several urls need SolrCloud, and this Solr is standalone")
	}
	return nil
}

func (s standalone) list(ctx context.Context) (listing, error) {
	var reply struct {
		Status       map[string]struct{ InstanceDir string }
		InitFailures map[string]string
	}
	if err := s.admin(ctx, "cores", url.Values{"action": {"STATUS"}, "indexInfo": {"false"}}, &reply); err != nil {
		return listing{}, err
	}
	// A core that is not running is not gone, and does not say which generation it is.
	needed := func(core string) bool {
		return core == s.config.Index || core == recordsName || s.generationOf(core) != 0
	}
	for core, failure := range reply.InitFailures {
		if needed(core) {
			return listing{}, fmt.Errorf("%w: mend or unload the core %s: %s", sink.ErrUnavailable, core, failure)
		}
	}
	l := listing{server: s, members: map[string]member{}}
	for core, status := range reply.Status {
		if !needed(core) {
			continue
		}
		if status.InstanceDir == "" {
			return listing{}, fmt.Errorf("%w: the core %s is loading", sink.ErrUnavailable, core)
		}
		name := status.InstanceDir[1+strings.LastIndexAny(status.InstanceDir, `/\`):]
		l.members[name] = member{path: core}
		if core == s.config.Index {
			l.live = name
		}
	}
	return l, nil
}

func (s standalone) create(ctx context.Context, name string) error {
	return s.createCore(ctx, name, s.config.ConfigSet)
}

func (s standalone) createRecords(ctx context.Context) error {
	return s.createCore(ctx, recordsName, defaultConfigSet)
}

func (s standalone) createCore(ctx context.Context, name, configSet string) error {
	err := s.admin(ctx, "cores", coreProperties(url.Values{"action": {"CREATE"}, "name": {name}, "configSet": {configSet}}), nil)
	if err != nil && strings.Contains(err.Error(), "Unable to create core") {
		// Solr goes on listing a core that it could not create, as one that failed to load.
		return errors.Join(err, s.unload(ctx, name))
	}
	return err
}

func (s standalone) promote(ctx context.Context, l listing, name string) error {
	action := "SWAP"
	if l.live == "" {
		action = "RENAME"
	}
	return s.admin(ctx, "cores", url.Values{"action": {action}, "core": {l.members[name].path}, "other": {s.config.Index}}, nil)
}

func (s standalone) drop(ctx context.Context, l listing, doomed func(string) bool) error {
	for name, m := range l.members {
		if !doomed(name) {
			continue
		}
		if err := s.unload(ctx, m.path); err != nil {
			return err
		}
	}
	return nil
}

func (s standalone) unload(ctx context.Context, core string) error {
	return s.admin(ctx, "cores", url.Values{"action": {"UNLOAD"}, "core": {core}, "deleteInstanceDir": {"true"}}, nil)
}
