//! The part of a model that a label places: one of its scenes, or one node.

use super::file::Root;
use crate::diagnostics::Problems;

/// What a document is made of.
#[derive(Clone, Default)]
pub(super) struct Part {
    pub scene: usize,
    /// `None` for the whole scene.
    pub node: Option<usize>,
    /// From the top of the scene down to that node, how many siblings follow each.
    pub route: Vec<usize>,
}

impl Part {
    /// An empty label is the default scene.
    pub fn find(root: &Root, label: &str) -> Result<Self, String> {
        let numbered = |kind: &str| label.strip_prefix(kind)?.parse::<usize>().ok();
        let scene = |scene| {
            Ok(Self {
                scene,
                ..Self::default()
            })
        };
        if label.is_empty() {
            return scene(root.scene);
        }
        if let Some(number) = numbered("Scene").filter(|&number| number < root.scenes.len()) {
            return scene(number);
        }
        if let Some(number) = numbered("Node").filter(|&number| number < root.nodes.len()) {
            return Self::of_node(root, number);
        }
        let named: Vec<_> = (0..root.nodes.len())
            .filter(|&node| root.nodes[node].name.as_deref() == Some(label))
            .collect();
        match named[..] {
            [only] => Self::of_node(root, only),
            [first, second, ..] => Err(format!(
                "several nodes have that name; write `#Node{first}` or `#Node{second}`"
            )),
            [] if numbered("Scene").or(numbered("Node")).is_some() => Err(format!(
                "the file has {} scenes and {} nodes, whose numbers start at 0",
                root.scenes.len(),
                root.nodes.len()
            )),
            [] => {
                let names = root.nodes.iter().filter_map(|node| node.name.as_deref());
                let hint = Problems::default().suggest_or_list(label, "nodes", names);
                Err(hint.unwrap_or("the file has no node of that name".to_owned()))
            }
        }
    }

    /// Bevy's loader makes entities only of the nodes that are in a scene.
    fn of_node(root: &Root, node: usize) -> Result<Self, String> {
        let mut parents = vec![None; root.nodes.len()];
        for (parent, each) in root.nodes.iter().enumerate() {
            for (later, &child) in each
                .children()
                .iter()
                .rev()
                .enumerate()
                .filter(|&(_, &child)| child < root.nodes.len())
            {
                parents[child] = Some((parent, later));
            }
        }
        let (mut top, mut route) = (node, Vec::new());
        while let Some((parent, later)) = parents[top].take() {
            route.push(later);
            top = parent;
        }
        for scene in std::iter::once(root.scene).chain(0..root.scenes.len()) {
            if let Some(later) = root
                .scenes
                .get(scene)
                .and_then(|it| it.nodes.iter().rev().position(|&it| it == top))
            {
                route.push(later);
                route.reverse();
                return Ok(Self {
                    scene,
                    node: Some(node),
                    route,
                });
            }
        }
        Err("that node is in none of the file's scenes, so Bevy would not draw it".to_owned())
    }

    /// Fails if one of its skins has a joint that is not in it.
    pub fn check_skins(&self, root: &Root) -> Result<(), String> {
        let tops = || {
            root.scenes
                .get(self.scene)
                .map_or(Vec::new(), |scene| scene.nodes.clone())
        };
        let inside = root.below(self.node.map_or_else(tops, |node| vec![node]));
        let name = |node: usize| {
            root.nodes
                .get(node)
                .and_then(|it| it.name.clone())
                .unwrap_or(format!("#{node}"))
        };
        for &node in &inside {
            let skin = root.json["nodes"][node]["skin"]
                .as_u64()
                .filter(|_| root.nodes[node].mesh.is_some());
            let joints = skin
                .and_then(|skin| root.json["skins"][skin as usize]["joints"].as_array())
                .into_iter()
                .flatten();
            if let Some(joint) = joints
                .filter_map(|joint| Some(joint.as_f64()? as usize))
                .find(|joint| !inside.contains(joint))
            {
                return Err(format!(
                    "the skin of `{}` has the joint `{}`, which is outside what is placed",
                    name(node),
                    name(joint)
                ));
            }
        }
        Ok(())
    }
}
