//! One whole bake: read, reuse what the cache has, run the passes, link, and generate code.

use std::collections::BTreeSet;

use crate::cache::{self, Record, Records};
use crate::diagnostics::{Code, Diagnostic, settle};
use crate::sources::{DocumentId, Sources};
use crate::trail::Observer;
use crate::types::Types;
use crate::{Baked, Config, Error, codegen, graph, link, passes};

impl Config {
    /// Bakes. It writes nothing but the cache, if one is set.
    ///
    /// # Errors
    /// Every error that was found, with the warnings.
    pub fn bake(&self) -> Result<Baked, Error> {
        self.bake_observed(&mut |_, _| {})
    }

    pub(crate) fn bake_observed(&self, observer: Observer<'_>) -> Result<Baked, Error> {
        // Objects and arguments are walked by recursion, as deep as the limits allow.
        let levels = self
            .limits
            .nesting
            .saturating_add(self.limits.instance_depth.saturating_mul(4))
            .min(1 << 18);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.jobs.min(256))
            .stack_size((8 << 20) + 4096 * levels as usize)
            .build();
        pool.map_err(|cause| Diagnostic::new(Code::Io, format!("cannot start threads: {cause}")))?
            .install(|| self.bake_in_pool(observer))
    }

    fn bake_in_pool(&self, observer: Observer<'_>) -> Result<Baked, Error> {
        let mut diagnostics = Vec::new();
        let cache_file = self.cache.as_deref().filter(|_| !self.is_dry);
        let (sources, ((types, scanning), stored)) = rayon::join(
            || Sources::load(self, &mut diagnostics),
            || (Types::scan(self), cache_file.and_then(cache::read)),
        );
        diagnostics.extend(scanning);
        let foundation = cache::foundation(self, &types);
        let mut records = cache::by_document(stored, foundation, &sources);
        let (mut included, mut baked, mut found) =
            self.bake_wanted(&sources, &types, &mut records, observer);
        // Some errors look at other documents for their hints, so a failure is worked out from nothing.
        if !found.is_empty() && baked < included.len() {
            records.fill_with(|| None);
            (included, baked, found) = self.bake_wanted(&sources, &types, &mut records, observer);
        }
        diagnostics.extend(found);
        let entries: Vec<&Record> = included
            .iter()
            .filter_map(|&it| records[it as usize].as_ref())
            .collect();
        diagnostics.extend(entries.iter().flat_map(|record| record.warnings.clone()));
        let code = self
            .generates_code
            .then(|| codegen::generate(self, &sources, &types, &entries, &mut diagnostics));
        settle(&mut diagnostics);

        let mut inputs = BTreeSet::from_iter(types.inputs.iter().chain(&sources.folders).cloned());
        inputs.extend(included.iter().map(|&it| sources[it].text.path.clone()));
        inputs.extend(
            entries
                .iter()
                .flat_map(|record| &record.files)
                .map(|file| sources.root.join(file)),
        );
        let inputs = inputs.into_iter().collect();
        if self.is_dry {
            diagnostics.clear();
        } else if diagnostics
            .iter()
            .any(|it| self.deny_warnings || !it.code.is_warning())
        {
            return Err(Error {
                diagnostics,
                inputs,
            });
        }
        let write_cache = || {
            cache_file
                .filter(|_| baked > 0)
                .map(|path| cache::write(path, foundation, &records))
        };
        let (pack, _) = rayon::join(
            || link::link(&self.name, &types, if self.is_dry { &[] } else { &entries }),
            write_cache,
        );
        let objects = entries.iter().map(|record| record.objects).sum();
        Ok(Baked {
            pack,
            code,
            warnings: diagnostics,
            inputs,
            entries: entries.len(),
            objects,
            reused: entries.len().saturating_sub(baked),
        })
    }

    /// The documents that go into the pack, how many of them were baked now, and the errors.
    fn bake_wanted(
        &self,
        sources: &Sources,
        types: &Types,
        records: &mut Records,
        observer: Observer<'_>,
    ) -> (Vec<DocumentId>, usize, Vec<Diagnostic>) {
        let (count, mut baked) = (sources.documents.len(), 0);
        let matches = |glob: &String, it: DocumentId| {
            glob_matches(&glob.chars().collect::<Vec<_>>(), &sources[it].name)
        };
        if let Some(idle) = self
            .only
            .iter()
            .find(|glob| !(0..count as u32).any(|it| matches(glob, it)))
        {
            return (
                Vec::new(),
                0,
                vec![Diagnostic::new(
                    Code::Settings,
                    format!("no prefab or scene matches `{idle}`"),
                )],
            );
        }
        let mut wanted: Vec<_> = (0..count as u32)
            .filter(|&it| self.only.is_empty() || self.only.iter().any(|glob| matches(glob, it)))
            .collect();
        // What a `PrefabRef` names is known only once its document is baked.
        loop {
            let (mut errors, newly_baked) =
                passes::run(self, sources, types, &wanted, records, observer);
            baked += newly_baked;
            let named = |it: u32| {
                records[it as usize]
                    .iter()
                    .flat_map(|record| &record.named)
                    .filter_map(|named| sources.find(&named.0))
                    .collect()
            };
            let mut all = graph::depth_first(count, wanted.iter().copied(), named).0;
            all.sort_unstable();
            if all != wanted && errors.is_empty() {
                wanted = all;
                continue;
            }
            let limit = self.limits.objects;
            if errors.is_empty()
                && all
                    .iter()
                    .filter_map(|&it| records[it as usize].as_ref())
                    .map(|it| it.size)
                    .sum::<u64>()
                    > limit
            {
                errors.push(Diagnostic::new(
                    Code::Limit,
                    format!("the bake has more than the `objects` limit of {limit}"),
                ));
            }
            return (all, baked, errors);
        }
    }
}

/// Keeps the set of places in the glob that the name so far can have reached, so that nothing backtracks.
fn glob_matches(glob: &[char], name: &str) -> bool {
    let with_skips = |mut reached: Vec<bool>| {
        for place in (0..glob.len()).filter(|&place| glob[place] == '*') {
            reached[place + 1] |= reached[place];
            if glob[place..].starts_with(&['*', '*', '/']) {
                reached[place + 3] |= reached[place] && (place == 0 || glob[place - 1] == '/');
            }
        }
        reached
    };
    let step = |reached: Vec<bool>, c: char| {
        let mut next = vec![false; glob.len() + 1];
        for place in (0..glob.len()).filter(|&place| reached[place]) {
            match glob[place] {
                '*' if glob.get(place + 1) == Some(&'*') => {}
                '*' => next[place] |= c != '/' || place > 0 && glob[place - 1] == '*',
                '?' => next[place + 1] |= c != '/',
                literal => next[place + 1] |= literal == c,
            }
        }
        with_skips(next)
    };
    name.chars().fold(
        with_skips((0..=glob.len()).map(|place| place == 0).collect()),
        step,
    )[glob.len()]
}
